declare module "pyodide/pyodide.asm.mjs";
declare module "*.css";
declare const SITE: { version: string; files: string[] };
