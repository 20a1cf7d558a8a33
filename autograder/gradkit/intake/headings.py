"""What the columns of a class list or a worksheet are called, in the languages that are read."""

import unicodedata
from typing import NamedTuple

# Each field's headings, best first.
_HEADINGS = {
    "learner": "learner, learner id",
    "login": "sis login id, login id, username, login, netid, github username, Benutzername, "
    "Anmeldename, nom d'utilisateur, nombre de usuario, nome de usuário, nome utente, "
    "gebruikersnaam, användarnamn, brukernavn, brugernavn, nazwa użytkownika",
    "canvas": "canvas user id",
    "id": "id, user id",
    "sis": "sis user id, student id, id number, student number, sis id, sid, org defined id, "
    "Matrikelnummer, Matrikel-Nr., Matr.-Nr., ID-Nummer, numéro d'étudiant, numéro étudiant, "
    "numéro d'identification, matricule, número de ID, matrícula, matricola, studentnummer, "
    "nr albumu, numer albumu, opiskelijanumero",
    "identifier": "identifier, identifiant, identificador, identificativo, identificatie",
    "lms": "lms user id",
    "email": "email, email address, mail, E-Mail-Adresse, adresse de courriel, courriel, "
    "adresse e-mail, dirección de correo, correo electrónico, correo, endereço de e-mail, "
    "indirizzo email, e-mailadres, e-postadress, e-postadresse, e-post, adres e-mail, sähköposti",
    "name": "full name, vollständiger Name, nom complet, nombre completo, nome completo, "
    "volledige naam, name, student name, student, nom, nombre, nome, naam, namn, navn",
    "first": "first name, given name, forename, first, Vorname, prénom, voornaam, förnamn, "
    "fornavn, imię, etunimi",
    "last": "last name, surname, family name, last, Nachname, Familienname, nom de famille, "
    "apellidos, apellido, apellido(s), sobrenome, cognome, achternaam, efternamn, etternavn, "
    "efternavn, nazwisko, sukunimi",
    "section": "section, sections, group, groups, Gruppe, Gruppen, groupe, groupes, grupo, grupos, "
    "gruppo, gruppi, groep, groepen",
    "team": "group name, group, Gruppe, groupe, grupo, gruppo, groep",
    "status": "status, statut, estado, stato",
    "time": "last modified (submission), Zuletzt geändert (Abgabe), "
    "dernière modification (travail remis), última modificación (entrega), "
    "última modificação (envio), ultima modifica (consegna), laatst gewijzigd (inzending), "
    "submitted at, submission timestamp",
}


class GradeHeadings(NamedTuple):
    """Of Moodle's worksheet in one language. They go together: French `Note` is English too."""

    grade: str
    maximum: str
    comments: str


_GRADE_HEADINGS = (
    GradeHeadings("Grade", "Maximum grade", "Feedback comments"),
    GradeHeadings("Bewertung", "Bestwertung", "Feedback als Kommentar"),
    GradeHeadings("Note", "Note maximale", "Feedback par commentaires"),
    GradeHeadings("Calificación", "Calificación máxima", "Comentarios de retroalimentación"),
    GradeHeadings("Nota", "Nota máxima", "Comentários de feedback"),
    GradeHeadings("Cijfer", "Maximumcijfer", "Feedback opmerkingen"),
)


def plain(heading: str) -> str:
    """Without case, accents, spaces or punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", heading.casefold())))


_SPELLINGS = {field: list(map(plain, text.split(","))) for field, text in _HEADINGS.items()}


def columns_of(row: list[str]) -> dict[str, int]:
    """Where each field is, if this row holds the headings."""
    headings = list(map(plain, row))
    columns = {}
    for field, spellings in _SPELLINGS.items():
        if found := [headings.index(each) for each in spellings if each in headings]:
            columns[field] = found[0]
    is_canvas = {"sisloginid", "sisuserid"} & {*headings} or {"student", "section"} <= {*headings}
    if "id" in columns and "canvas" in columns:  # Canvas's list of groups
        columns["sis"] = columns.pop("id")
    elif "id" in columns and is_canvas:
        columns["canvas"] = columns.pop("id")
    elif "id" in columns and "identifier" not in columns and grade_headings(row):
        columns["identifier"] = columns.pop("id")  # as in German
    return columns


def grade_headings(row: list[str]) -> GradeHeadings | None:
    """None unless these are the headings of a Moodle worksheet in a known language."""
    headings = set(map(plain, row))
    return next((each for each in _GRADE_HEADINGS if plain(each.maximum) in headings), None)
