// Bundles the page into dist/index.html, which the binary embeds. With --check, only says whether that file is current.

import { createHash } from "node:crypto";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

const { outputFiles, metafile } = await build({
  entryPoints: ["src/main.tsx", "src/styles/index.css"],
  outdir: "dist",
  bundle: true,
  minify: true,
  target: ["es2022", "chrome111", "firefox121", "safari17.5"],
  legalComments: "none",
  metafile: true,
  write: false,
});
const output = (extension) => outputFiles.find((file) => file.path.endsWith(extension)).text;

/** The licences of the bundled packages travel with every copy of the page. */
function licences() {
  const folders = Object.keys(metafile.inputs).map((path) => path.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0]);
  const byText = new Map();
  for (const folder of new Set(folders.filter(Boolean).sort())) {
    const file = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
    const text = readFileSync(`${folder}/${file}`, "utf8")
      .replace(/[\t\r]/g, " ")
      .trim();
    byText.set(text, [...(byText.get(text) ?? []), folder.replace(/.*node_modules\//, "")]);
  }
  return [...byText].map(([text, names]) => `${names.join(", ")}\n\n${text}`).join("\n\n");
}

// esbuild leaves control characters in strings as they are, and the page may be printed to a terminal.
const escaped = (character) => `\\x${character.charCodeAt(0).toString(16).padStart(2, "0")}`;
const [script, style] = [output(".js").replace(/(?!\n)\p{Cc}/gu, escaped), output(".css")];
const hash = (text) => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;
const parts = {
  policy: `default-src 'none'; script-src ${hash(script)}; style-src ${hash(style)}; img-src data:; connect-src 'self'; base-uri 'none'; form-action 'none'`,
  style: `<style>${style}</style>`,
  script: `<script>${script}</script>`,
  licences: `<!--\n${licences()}\n-->`,
};
const page = readFileSync("index.html", "utf8").replace(
  /(?:<!--|%)(policy|style|script|licences)(?:-->|%)/g,
  (_, name) => parts[name],
);

if (!process.argv.includes("--check")) {
  writeFileSync("dist/index.html", page);
} else if (readFileSync("dist/index.html", "utf8") !== page) {
  console.error("web/dist/index.html is out of date: run `npm run build` in web/");
  process.exit(1);
}
