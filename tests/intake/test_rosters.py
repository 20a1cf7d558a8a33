import io
from datetime import date, datetime

import openpyxl
import pytest

from gradkit.intake import tables
from gradkit.intake.roster import RosterEntry, read_roster
from gradkit.support.errors import GradkitError
from tests.intake.downloads import zipped

CLEAN = "id,name,email\n007,Zoë Quill,z@example.org\n12,Al Reed,a@example.org\n"


def roster(text, encoding="utf-8"):
    return read_roster("roster.csv", text.encode(encoding))


def test_canvas():
    text = (
        "Student,ID,SIS User ID,SIS Login ID,Section,Pooling (5521)\n,,,,,Manual Posting\n"
        '    Points Possible,,,,,12\n"Quill, Ida",4417,S0931,iquill,Lab B,10.5\n'
        '"Student, Test",9,,5f3a,Lab B,\n'
    )
    aliases = {"canvas": "4417", "sis": "S0931", "login": "iquill"}
    assert roster(text) == [RosterEntry("iquill", "Quill, Ida", "", "Lab B", aliases)]


def test_moodle():
    sheet = 'Identifier,"Full name","Email address",Group\n"Participant 88213",Ida Q,i@x.org,B\n'
    ida = RosterEntry("i@x.org", "Ida Q", "i@x.org", "B", {"moodle": "88213"}, "B", "Participant")
    assert roster(sheet) == [ida]
    people = "First name,Surname,ID number,Email address\nIda,Q,S1,i@x.org\n"
    assert roster(people) == [RosterEntry("S1", "Ida Q", "i@x.org", "", {"sis": "S1"})]
    assert roster("Identifier,Grade\nParticipant 7,\n")[0].learner == "Participant 7"


def test_blackboard():
    text = '"Last Name"\t"First Name"\t"Username"\t"Student ID"\n"Q"\t"Ida"\t"iq"\t"S1"\n'
    expected = RosterEntry("iq", "Ida Q", aliases={"login": "iq", "sis": "S1"})
    assert roster(text, "utf-16") == [expected]


def test_nbgrader():
    text = "id,first_name,last_name,email,lms_user_id\niq,Ida,Q,i@x.org,4417\n"
    assert roster(text) == [RosterEntry("iq", "Ida Q", "i@x.org", "", {"id": "iq", "lms": "4417"})]


@pytest.mark.parametrize(
    "text",
    [
        *(CLEAN.replace(",", separator) for separator in (";", "\t", "|", " , ")),
        *(CLEAN.replace("\n", ending) for ending in ("\r\n", "\r", "\n\n", ",,\n,,\n")),
        "\ufeff" + CLEAN,
        "sep=;\r\n" + CLEAN.replace(",", ";"),
        "Name\nSpring term, 2031\n\n" + CLEAN.replace(",", ";"),
        CLEAN.replace("id,name,email", "ID,Full Name,E-Mail"),
        CLEAN.replace("007", '="007"').replace("Al Reed", "Al\xa0 Reed"),
        CLEAN.replace("12", "12.0").replace("Reed", "Reed\0"),
        CLEAN + CLEAN,
        CLEAN + "Total,,\n",
    ],
)
def test_saved_in_other_ways(text):
    assert roster(text) == roster(CLEAN)
    assert [entry.learner for entry in roster(text)] == ["007", "12"]


def test_xlsx():
    book, stream = openpyxl.Workbook(), io.BytesIO()
    rows = [["Our class"], [], ["id", "name", "email"], [7, "Zoë Quill", "z@example.org"]]
    for row in [*rows, [12.0, "Al Reed", "a@example.org"]]:
        book.active.append([None, *row])
    book.active["B4"].number_format = "000"
    book.save(stream)
    assert read_roster("roster.xlsx", stream.getvalue()) == roster(CLEAN)


def test_a_date_cell_is_not_taken_for_midnight():
    book, stream = openpyxl.Workbook(), io.BytesIO()
    midnight, exact = datetime(2031, 3, 4), datetime(2031, 3, 4, 17, 5, 9, 250_000)
    for row in [["id", "Submitted at"], ["a", date(2031, 3, 4)], ["b", midnight], ["c", exact]]:
        book.active.append(row)
    book.save(stream)
    a, b, c = read_roster("roster.xlsx", stream.getvalue())
    assert (a.submitted_at, a.unread_time) == (None, "2031-03-04")
    assert (b.submitted_at, c.submitted_at) == (midnight, exact.replace(microsecond=0))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "no row of headings"),
        (b"ann,bo\n", "no row of headings"),
        (b"id,name\n", "lists nobody"),
        (b"id,name\n1,Ann\n1,Bo\n", "row 3: the id 1 belongs to someone else in row 2"),
        (b"id,Submitted at\n1,2031-03-04 17:05\n1,2031-03-09 17:05\n", "row 3: 1 has another time"),
        (b"id,name\n,Ann\n", "row 2: Ann has no id"),
        (b"id,name\n1,Quill, Ida\n", "row 2: it has more cells"),
        (b'id,name\n1,"Ann\n2,Bo\n', "quotation mark"),
        (b"id,name\n2.03E+11,Ann\n", "rounded an id"),
        (CLEAN.encode("cp1252"), "CSV UTF-8"),
        (b"\xd0\xcf\x11\xe0", "old or encrypted"),
        (zipped({"mimetype": "ods"}), "not a readable xlsx"),
        (b"id\n" + b"1\n" * 1001, "more than 1,000 cells"),
    ],
)
def test_refusals_name_the_cause(monkeypatch, data, message):
    monkeypatch.setattr(tables, "MAX_CELLS", 1000)
    with pytest.raises(GradkitError, match=message):
        read_roster("roster.csv", data)


@pytest.mark.parametrize("text", [f"```csv\n{CLEAN}```\n", f"{CLEAN}---,---,---\n"])
def test_fences_and_rules_are_nobody(text):
    assert roster(text) == roster(CLEAN)


@pytest.mark.parametrize(
    "text",
    [
        f"{CLEAN}Exported today\n",
        f"{CLEAN}Ask me if anyone is missing, thanks\n",
        "name\nIda Quill\nAl Reed\nNote: two may join\n",
        "learner,name\nIda Quill,\nal,Al Reed\n# from the registry\n",
    ],
)
def test_a_note_below_the_learners_is_named(text):
    with pytest.raises(GradkitError, match=r"row 4: .* looks like a note"):
        roster(text)


def test_sparse_rows_and_spaced_ids_are_learners():
    listed = roster("id,name\nann\n12 345 678 9\nde la Cruz,Eva\n")
    assert [each.learner for each in listed] == ["ann", "12 345 678 9", "de la Cruz"]


@pytest.mark.parametrize(
    "headings",
    [
        "Vorname;Name;Matrikelnummer;E-Mail-Adresse",
        "Prénom;Nom;Numéro d’étudiant;Courriel",
        "Nombre;Apellido(s);Número de ID;Dirección de correo",
        "Voornaam;Achternaam;Studentnummer;E-mailadres",
        "First Name;Last Name;OrgDefinedId;Email",
    ],
)
def test_headings_in_other_languages(headings):
    listed = roster(f"{headings}\nIda;Reed;#1001;i@x.org\nAl;Reed;#1002;a@x.org\n")
    assert [(each.learner, each.name, each.email) for each in listed] == [
        ("1001", "Ida Reed", "i@x.org"),
        ("1002", "Al Reed", "a@x.org"),
    ]


@pytest.mark.parametrize("rows", ["Ida;Reed;1\nAl;Reed;2", "Ida;Reed;1\nAl;Vale;2"])
def test_names_are_not_taken_for_ids_beside_an_unknown_column(rows):
    with pytest.raises(GradkitError, match="'Keresztnév' is not known"):
        roster(f"Keresztnév;Name;Kód\n{rows}\n")


def test_a_german_worksheet():
    text = "ID,Vollständiger Name,Gruppe,Bewertung,Bestwertung\nTeilnehmer/in7,Ida Q,B,,6\n"
    [ida] = roster(text)
    assert (ida.learner, ida.aliases, ida.team) == ("Ida Q", {"moodle": "7"}, "B")
