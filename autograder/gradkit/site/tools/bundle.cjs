// Joins the site's modules with their libraries. Lists the files made, and what each imports.
const { readFileSync, writeFileSync } = require("node:fs");
const { basename, join } = require("node:path");
const { buildSync } = require("esbuild");

const [plan, output] = process.argv.slice(2);
const { pages, alone } = JSON.parse(readFileSync(plan, "utf8"));
const common = {
  bundle: true,
  minify: true,
  metafile: true,
  target: "es2022",
  outdir: join(output, "files"),
  nodePaths: [process.env.NODE_PATH],
  external: ["node:*", "ws"],
  loader: { ".woff2": "file", ".svg": "file", ".png": "file" },
  entryNames: "[name]-[hash]",
};
const builds = [
  buildSync({ ...common, entryPoints: pages, format: "esm", splitting: true }),
  buildSync({ ...common, entryPoints: alone, format: "esm" }),
];
const made = {};
for (const [file, about] of builds.flatMap((build) => Object.entries(build.metafile.outputs))) {
  const imports = about.imports.filter((each) => each.kind === "import-statement");
  made[basename(file)] = imports
    .filter((each) => !each.external)
    .map((each) => basename(each.path));
}
writeFileSync(join(output, "made.json"), JSON.stringify(made));
