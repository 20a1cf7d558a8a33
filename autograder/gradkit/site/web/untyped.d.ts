declare module "pyodide/pyodide.asm.mjs";
declare const SITE: { version: string; files: string[] };
