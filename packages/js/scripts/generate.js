// Writes src/generated from the Python package. With --check, it only fails if that is out of date.
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import openapiTS, { astToString } from "openapi-typescript";

const at = (path) => fileURLToPath(new URL(path, import.meta.url));
const python = execFileSync(at("../../../.venv/bin/python"), [at("describe.py")], { encoding: "utf8" });
const troth = JSON.parse(python);
const { paths, components } = troth.openapi;

const json = (value) => JSON.stringify(value, null, 2);
const camel = (name) => name.replace(/_(.)/g, (_, letter) => letter.toUpperCase());
const named = (schema) => schema.$ref.split("/").pop();
const isResult = (name) => /^\w+$/.test(name) && !/^Kit|^Need$|Request$/.test(name);

async function schema() {
  const tree = await openapiTS({ ...troth.openapi, paths: {} }, { defaultNonNullable: false });
  return `${astToString(tree)}\nexport type Schemas = components["schemas"];\n`;
}

function types() {
  const names = Object.keys(components.schemas).filter(isResult).sort();
  const aliases = names.map((name) => `export type ${name} = Schemas["${name}"];\n`);
  return `import type { Schemas } from "./schema.js";\n\n${aliases.join("")}`;
}

function errors() {
  const classes = troth.errors.map(
    ({ name, parent, doc }) => `/** ${doc} */
export class ${name} extends ${parent === "Exception" ? "Error" : parent} {
  override name = "${name}";
}
`,
  );
  return classes.join("\n");
}

function typeOf(schema) {
  if (schema.type === "array") return `${typeOf(schema.items)}[]`;
  return schema.$ref ? `Schemas["${named(schema)}"]` : schema.type;
}

/** As in Python: what is required, and then one optional argument, go by position. The rest are options. */
function method({ name, positional, traits }) {
  const { summary, requestBody, responses } = paths[`/v1/${name}`].post;
  const request = named(requestBody.content["application/json"].schema);
  const { required = [], properties } = components.schemas[request];
  const optional = positional.filter((field) => !required.includes(field));
  // A flag reads badly by position, and an argument that takes any JSON would swallow the options.
  const needsName = (field) => {
    const schema = properties[field];
    return schema.type === "boolean" || (schema.anyOf ?? [schema]).some((each) => !each.type && !each.$ref);
  };
  const fields = positional.filter(
    (field) => required.includes(field) || (optional.length === 1 && !needsName(field)),
  );
  const parameters = [
    ...fields.map(
      (field) => `${field}${required.includes(field) ? "" : "?"}: Schemas["${request}"]["${field}"]`,
    ),
    `options?: Options<"${request}", ${fields.map(json).join(" | ") || "never"}>`,
  ];
  const flags = Object.keys(traits).filter((trait) => traits[trait]);
  return `  /** ${summary} */
  ${camel(name)}(
${parameters.map((parameter) => `    ${parameter},\n`).join("")}  ): Promise<${typeOf(responses[200].content["application/json"].schema)}> {
    const route = { ${[`path: "${name}"`, ...flags.map((flag) => `${flag}: true`)].join(", ")} };
    return this.call(route, { ${["...options", ...fields].join(", ")} });
  }
`;
}

function methods() {
  return `import type { Route } from "../transport.js";
import type { Schemas } from "./schema.js";

type Options<Request extends keyof Schemas, Given extends string> = Omit<
  Schemas[Request],
  Given | "user_id" | "scope"
> & { signal?: AbortSignal };

export abstract class Methods {
  protected abstract call<Result>(route: Route, fields: object): Promise<Result>;

${troth.methods.map(method).join("\n")}}
`;
}

function kit() {
  const phrases = Object.entries(troth.wording).map(([name, text]) => {
    const [blank] = text.match(/\b[A-Z]{2,}\b/);
    const template = text.replace(blank, `\${${blank.toLowerCase()}}`);
    return `export const ${name} = (${blank.toLowerCase()}: string): string => \`${template}\`;\n`;
  });
  return `/** The text for a system prompt that tells a model when to use the memory tools. */
export const instructions: string = ${json(troth.instructions)};

export const TOOLS = ${json(troth.tools)} as const;

export const STANDARD_TOOLS = ${json(troth.standard_tools)} as const;

export const BLOCK = ${json(troth.block)} as const;

${phrases.join("")}`;
}

for (const write of [schema, types, errors, methods, kit]) {
  const file = at(`../src/generated/${write.name}.ts`);
  const text = `// Written by \`npm run generate\`, from the Python package. Don't edit it.\n\n${await write()}`;
  if (!process.argv.includes("--check")) writeFileSync(file, text);
  else if (readFileSync(file, "utf8") !== text) {
    console.error(`${file} is out of date; run \`npm run generate\` in packages/js.`);
    process.exitCode = 1;
  }
}
