// What staff type stays in this browser until the server has accepted it, so that it outlives
// saving another form, a refusal, a reload and a restart.

const PREFIX = `gradkit ${document.currentScript.dataset.course} `;
const SIGN_IN = document.currentScript.dataset.prefix;  // starts each address, and is never stored
const FIELDS = "textarea, input:not([type=hidden], [type=file], [type=radio], [readonly], .sections *)";

// A frame that may have no cookies is refused storage too. Its drafts last as long as the page.
const storage = (() => {
  try {
    return localStorage;
  } catch {
    return Object.create({
      getItem(key) { return this[key]; },
      setItem(key, text) { this[key] = text; },
      removeItem(key) { delete this[key]; },
    });
  }
})();

const drafts = () => Object.keys(storage).filter((key) => key.startsWith(PREFIX))
  .map((key) => ({ ...JSON.parse(storage.getItem(key)), key }));
const store = (key, draft) => storage.setItem(key, JSON.stringify(draft));
const hiddenIn = (form, name) => form.querySelector(`[type=hidden][name=${name}]`)?.value;

const isKept = (field) => field.matches(FIELDS) && field.form && hiddenIn(field.form, "csrf_token");
const fieldsIn = (root) => [...root.querySelectorAll(FIELDS)].filter(isKept);
const valueOf = (field) => field.type === "checkbox" ? field.checked : field.value;
const savedIn = (field) => field.type === "checkbox" ? field.defaultChecked : field.defaultValue;

function keyOf({ form, name }) {
  const address = new URL(form.getAttribute("action") ?? "", location).pathname.slice(SIGN_IN.length);
  const subject = [...form.querySelectorAll("[type=hidden]")]
    .filter((each) => !/^(csrf_token|once|page|counted)$|_(was|version)$/.test(each.name));
  const names = fieldsIn(form).map((each) => each.name);
  return PREFIX + JSON.stringify([address, subject.map((each) => each.value), names, name]);
}

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function discarder(forget) {
  const button = Object.assign(element("button", "plain", "Discard"), { type: "button" });
  button.addEventListener("click", () => { forget(); restoreDrafts(); });
  return button;
}

// Puts a form's drafts back, and says so. Returns them.
function restoreForm(form, all) {
  form.querySelector(".unsaved")?.remove();
  const mine = [], remarks = new Set();
  for (const field of fieldsIn(form)) {
    const draft = all.get(keyOf(field));
    if (!draft) continue;
    if (draft.value === savedIn(field)) { storage.removeItem(draft.key); continue; }
    field[field.type === "checkbox" ? "checked" : "value"] = draft.value;
    if (draft.was !== savedIn(field)) remarks.add(` Meanwhile the saved ${field.name} has become “${savedIn(field)}”.`);
    if (draft.counted !== hiddenIn(form, "counted")) remarks.add(" You typed it when another attempt counted.");
    mine.push(draft);
  }
  if (mine.length) {
    const forget = () => { form.reset(); fieldsIn(form).forEach((f) => storage.removeItem(keyOf(f))); };
    form.append(element("p", "note unsaved", "Not saved yet.", ...remarks, " ", discarder(forget)));
    const fold = form.closest("details");
    if (fold) fold.open = true;
  }
  return mine;
}

function restoreDrafts() {
  const all = new Map(drafts().map((draft) => [draft.key, draft]));
  const here = [...document.forms].flatMap((form) => restoreForm(form, all)).map(({ key }) => key);
  const others = drafts().filter(({ key }) => !here.includes(key));
  const notes = [...new Set(others.map(({ page }) => page))].map((page) => {
    const theirs = others.filter((draft) => draft.page === page);
    const texts = theirs.map(({ value }) => value).filter((value) => value && value !== true);
    const link = Object.assign(element("a", "", theirs[0].title), { href: SIGN_IN + page });
    const forget = () => theirs.forEach(({ key }) => storage.removeItem(key));
    return element("p", "note unsaved", "Typed, but not saved, on ", link, ": ",
      element("span", "remark", texts.join(" · ")), " ", discarder(forget));
  });
  if (here.length) notes.unshift(element("p", "note", "Some of what you typed on this page is not saved yet."));
  document.getElementById("drafts").replaceChildren(...notes);
}

document.addEventListener("input", ({ target: field }) => {
  if (!isKept(field)) return;
  if (valueOf(field) === savedIn(field)) return storage.removeItem(keyOf(field));
  store(keyOf(field), {
    value: valueOf(field),
    was: savedIn(field),
    counted: hiddenIn(field.form, "counted"),
    page: location.pathname.slice(SIGN_IN.length) + location.search,
    title: document.title.replace(/ · gradkit$/, ""),
  });
});

window.addEventListener("submit", (event) => {
  if (event.defaultPrevented) return;
  const form = event.target;
  if (form.matches(".who")) {  // the next person at this computer should not read them
    if (drafts().length && !confirm("Sign out, and discard what you have not saved?")) return event.preventDefault();
    return drafts().forEach(({ key }) => storage.removeItem(key));
  }
  const sent = fieldsIn(form).map(keyOf);
  for (const { key, ...draft } of drafts()) {
    if (sent.includes(key)) store(key, { ...draft, sent: hiddenIn(form, "once") });
  }
});

for (const { key, sent } of drafts()) {
  if (sent === document.currentScript.dataset.accepted) storage.removeItem(key);
}
document.addEventListener("refreshed", restoreDrafts);
restoreDrafts();
