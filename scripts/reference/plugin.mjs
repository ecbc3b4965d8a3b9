/** A TypeDoc plugin: a table for each set of options, and a topic for each export. */
import { join, relative, sep } from "node:path";
import { Comment, CommentTag, Converter, ReflectionFlag, ReflectionKind, UnknownType } from "typedoc";
import ts from "typescript";
import { root } from "../tools.mjs";
import { valueOf } from "./defaults.mjs";
import { fieldsOf, isRecord, readableType } from "./fields.mjs";

/** By the path in lib/ that an export comes from. The longest match counts, and the topics keep this order. */
const TOPICS = {
  model: "Models",
  "interpret/dials": "Dials and steering",
  "interpret/regulator": "Dials and steering",
  "interpret/reader": "Dials and steering",
  "interpret/sae": "Sparse autoencoders",
  "interpret/features": "Sparse autoencoders",
  "interpret/activations": "Sparse autoencoders",
  interpret: "Looking inside a model",
  "interpret/episodes": "Agents' logs",
  "view/episode": "Agents' logs",
  tasks: "Tasks and grading",
  experiment: "Studies",
  "studies/run": "Studies",
  "studies/results": "Studies",
  studies: "The papers' methods",
  view: "Display and figures",
  stats: "Statistics",
  "": "Files, progress and errors",
};

const text = (value) => ({ kind: "text", text: value });
const code = (value) => ({ kind: "code", text: `\`${value.replaceAll("|", "\\|")}\`` });
const joined = (lists, word) => lists.flatMap((parts, i) => (i ? [text(word), ...parts] : parts));

/** A type in words: "Intervention or list of Intervention". */
function inWords(type) {
  if (type.type === "union") return joined(type.types.map(inWords), " or ");
  if (type.type === "array") return [text("list of "), ...inWords(type.elementType)];
  if (type.type !== "reference") return [code(type.name)];
  return [{ kind: "inline-tag", tag: "@link", text: type.name, target: type.symbolId }];
}

const isJobOption = ({ name, meaning }) => ["onProgress", "onWarning", "signal"].includes(name) && !meaning;

function tableOf(fields) {
  const rows = fields.filter((field) => !isJobOption(field));
  const row = ({ name, type, required, meaning, default: value }) => [
    ...[text("\n| "), code(name), text(required ? " (required) | " : " | "), ...inWords(type)],
    text(` | ${meaning.replace(/\s+/g, " ").replaceAll("|", "\\|")}`),
    ...(value && !/default/.test(meaning) ? [text(" By default "), code(value), text(".")] : []),
    text(" |"),
  ];
  const shared = fields.filter(isJobOption).map(({ name }) => [code(name)]);
  const link = { kind: "inline-tag", tag: "@link", text: "JobOptions" };
  return [
    ...(rows.length ? [text("\n\n| Name | Type | Meaning |\n|-|-|-|"), ...rows.flatMap(row)] : []),
    ...(shared.length
      ? [text("\n\nIt takes "), ...joined(shared, ", "), text(": see "), link, text(".")]
      : []),
  ];
}

/** Whether a type is written as `z.input<typeof schema>`, there or in the alias that it names. */
function isInferred(checker, node) {
  if (!node || !ts.isTypeReferenceNode(node)) return false;
  if (/^z\.(input|output|infer)$/.test(node.typeName.getText())) return true;
  let symbol = checker.getSymbolAtLocation(node.typeName);
  if (symbol?.flags & ts.SymbolFlags.Alias) symbol = checker.getAliasedSymbol(symbol);
  return isInferred(checker, symbol?.declarations?.find(ts.isTypeAliasDeclaration)?.type);
}

function topicOf(node) {
  const path = relative(join(root, "lib"), node.getSourceFile().fileName).replaceAll(sep, "/");
  const matches = Object.keys(TOPICS).filter((start) => path.startsWith(start));
  return TOPICS[matches.sort((a, b) => b.length - a.length)[0]];
}

export function load(app) {
  // These are put in at the end, since TypeDoc sets types and comments after it announces a declaration.
  const [types, tables, topics, schemas] = [new Map(), new Map(), new Map(), []];

  const addTable = (context, reflection, type, scope) =>
    tables.set(reflection, tableOf(fieldsOf(context, type, [scope])));

  app.on("bootstrapEnd", () => app.options.setValue("categoryOrder", [...new Set(Object.values(TOPICS))]));

  app.converter.on(Converter.EVENT_CREATE_SIGNATURE, (context, signature, declaration) => {
    const { checker } = context;
    // TypeDoc's name for a whole library, as `danfo` returns one.
    if (signature.type?.name === "__module")
      types.set(signature, new UnknownType(declaration.type.getText()));
    for (const [i, node] of (declaration?.parameters ?? []).entries()) {
      const parameter = signature.parameters?.[i];
      if (!parameter) continue;
      if (node.initializer) {
        parameter.defaultValue = valueOf(checker, node.initializer);
        parameter.setFlag(ReflectionFlag.Optional, true);
      }
      const type = checker.getNonNullableType(checker.getTypeAtLocation(node));
      if (!isInferred(checker, node.type)) continue;
      const isOptions =
        isRecord(checker, type) && (node.type.typeArguments || node.type.getText().endsWith("Options"));
      types.set(parameter, isOptions ? new UnknownType("object") : readableType(context, type));
      if (!isOptions) continue;
      // A function that checks its options often keeps that name for the checked ones.
      if (["given", "fitting", "request"].includes(parameter.name)) parameter.name = "options";
      addTable(context, parameter, type, declaration);
    }
  });

  app.converter.on(Converter.EVENT_CREATE_DECLARATION, (context, reflection) => {
    const symbol = context.getSymbolFromReflection(reflection);
    const node = symbol?.declarations?.[0];
    if (!node) return;
    if (reflection.parent.isProject()) topics.set(reflection, topicOf(node));
    else if (reflection.kindOf(ReflectionKind.Variable)) schemas.push(reflection);
    if (
      ts.isTypeAliasDeclaration(node) &&
      node.type.typeArguments &&
      isInferred(context.checker, node.type)
    ) {
      const type = context.checker.getTypeAtLocation(node.name);
      const isObject = isRecord(context.checker, type);
      if (isObject) addTable(context, reflection, type, node.getSourceFile());
      types.set(
        reflection,
        isObject ? new UnknownType("object") : readableType(context, type, { except: symbol }),
      );
    }
  });

  app.converter.on(
    Converter.EVENT_RESOLVE_BEGIN,
    ({ project }) => {
      for (const [reflection, type] of types) reflection.type = type;
      for (const schema of schemas) project.removeReflection(schema);
      for (const [reflection, table] of tables) (reflection.comment ??= new Comment()).summary.push(...table);
      for (const [reflection, topic] of topics) {
        const tag = new CommentTag("@category", [text(topic)]);
        (reflection.comment ??= new Comment()).blockTags.push(tag);
      }
    },
    1000,
  );
}
