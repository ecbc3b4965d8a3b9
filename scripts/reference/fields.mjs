/** Turns the types that zod infers, which have lost their names, into types and fields that can be read. */
import { ArrayType, UnionType, UnknownType } from "typedoc";
import ts from "typescript";
import { defaultOf, meaningOf } from "./defaults.mjs";

export const isOurs = (node) => !!node && !node.getSourceFile().isDeclarationFile;

const membersOf = (type) =>
  (type.isUnion() ? type.types : [type]).filter(({ flags }) => !(flags & ts.TypeFlags.Undefined));

const aliases = new WeakMap();

/** Our type aliases that stand for objects or unions of them, those with the most members first. */
function aliasesIn({ program, checker }) {
  if (!aliases.has(program)) {
    const found = program
      .getSourceFiles()
      .filter(isOurs)
      .flatMap(({ statements }) => statements.filter(ts.isTypeAliasDeclaration))
      .filter((node) => !node.typeParameters && ts.getCombinedModifierFlags(node) & ts.ModifierFlags.Export)
      .map(({ name }) => ({
        symbol: checker.getSymbolAtLocation(name),
        members: membersOf(checker.getTypeAtLocation(name)),
      }))
      .filter(({ members }) => members.some((member) => isRecord(checker, member)));
    aliases.set(
      program,
      found.sort((a, b) => b.members.length - a.members.length),
    );
  }
  return aliases.get(program);
}

/** An object whose fields we declare. */
export function isRecord(checker, type) {
  const isObject = type.flags & (ts.TypeFlags.Object | ts.TypeFlags.Intersection);
  return !!isObject && !checker.isArrayLikeType(type) && isOurs(type.getProperties()[0]?.declarations?.[0]);
}

/** `type` with our own names put back. Each object without a name is passed to `onRecord`. */
export function readableType(context, type, { except, onRecord } = {}) {
  const { checker } = context;
  const linkTo = (symbol) => context.createSymbolReference(symbol, context);
  const named = [];
  let rest = membersOf(type);
  for (const { symbol, members } of aliasesIn(context)) {
    if (symbol === except || !members.every((member) => rest.includes(member))) continue;
    named.push(linkTo(symbol));
    rest = rest.filter((member) => !members.includes(member));
  }
  const others = rest.map((member) => {
    if (member.flags & ts.TypeFlags.BooleanLiteral && rest.length > 1) return new UnknownType("boolean");
    if (checker.isArrayType(member)) {
      const [element] = checker.getTypeArguments(member);
      return new ArrayType(readableType(context, element, { onRecord }));
    }
    if (member.symbol?.flags & ts.SymbolFlags.Interface && isOurs(member.symbol.declarations[0]))
      return linkTo(member.symbol);
    if (!isRecord(checker, member)) return new UnknownType(checker.typeToString(member));
    onRecord?.(member);
    return new UnknownType(
      `{ ${member
        .getProperties()
        .map(({ name }) => name)
        .join(", ")} }`,
    );
  });
  const distinct = [...new Map([...named, ...others].map((one) => [String(one), one])).values()];
  return distinct.length === 1 ? distinct[0] : new UnionType(distinct);
}

/** The fields of an object. Those of an unnamed object inside it follow their owner, as `sae.latents`. */
export function fieldsOf(context, type, scopes, prefix = "") {
  const { checker } = context;
  return type.getProperties().flatMap((field) => {
    const [name, inner] = [prefix + field.name, new Set()];
    const own = {
      name,
      type: readableType(context, checker.getTypeOfSymbol(field), { onRecord: (one) => inner.add(one) }),
      required: !(field.flags & ts.SymbolFlags.Optional),
      meaning: meaningOf(checker, field),
      default: defaultOf(checker, field, scopes),
    };
    const nested = [...inner].flatMap((one) => fieldsOf(context, one, scopes, `${name}.`));
    // A name such as `low` in `{ low, high }` explains itself, or its owner's comment does.
    return [own, ...nested.filter((one) => one.meaning || one.default)];
  });
}
