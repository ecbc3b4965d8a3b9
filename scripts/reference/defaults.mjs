/** Reads an option's meaning and default from where the code states them, so that neither is written twice. */
import ts from "typescript";

/** The `const` that an expression names, if it is one. */
function constantOf(checker, node) {
  let symbol = ts.isShorthandPropertyAssignment(node)
    ? checker.getShorthandAssignmentValueSymbol(node)
    : checker.getSymbolAtLocation(node);
  if (symbol?.flags & ts.SymbolFlags.Alias) symbol = checker.getAliasedSymbol(symbol);
  const declaration = symbol?.declarations?.[0];
  const isConstant =
    declaration && (ts.isVariableDeclaration(declaration) || ts.isPropertyAssignment(declaration));
  return isConstant && declaration.initializer ? declaration : undefined;
}

/** An expression as a reader should see it: `"main"`, not `DEFAULT_REVISION`. Undefined if it is computed. */
export function valueOf(checker, node) {
  if (ts.isAsExpression(node) || ts.isSatisfiesExpression(node)) return valueOf(checker, node.expression);
  if (ts.isArrayLiteralExpression(node)) {
    const values = node.elements.map((element) => valueOf(checker, element));
    return values.includes(undefined) ? undefined : `[${values.join(", ")}]`;
  }
  if (ts.isLiteralExpression(node) || ts.isPrefixUnaryExpression(node)) return node.getText();
  if (["true", "false", "null", "Infinity", "console.warn"].includes(node.getText())) return node.getText();
  const constant = constantOf(checker, node);
  return constant && valueOf(checker, constant.initializer);
}

/** The links of a chain such as `level: levelOption.default(0.95)`, outermost first, through any constants. */
function* chainOf(checker, node) {
  while (node) {
    yield node;
    if (ts.isPropertyAssignment(node) || ts.isVariableDeclaration(node)) node = node.initializer;
    else if (ts.isCallExpression(node)) node = node.expression.expression;
    else node = constantOf(checker, node);
  }
}

/** The comment on a field, or else on the field that it borrows its schema from. */
export function meaningOf(checker, field) {
  const own = ts.displayPartsToString(field.getDocumentationComment(checker));
  const comments = [...chainOf(checker, field.declarations?.[0])].flatMap((node) =>
    ts.getJSDocCommentsAndTags(node),
  );
  return own || (ts.getTextOfJSDocComment(comments[0]?.comment) ?? "");
}

/** The field's default in `const { field = 1 } = options`, within `scope`. */
function unpackedIn(checker, scope, field) {
  const visit = (node) => {
    if (
      ts.isBindingElement(node) &&
      node.initializer &&
      (node.propertyName ?? node.name).text === field.name
    ) {
      const unpacked = checker.getTypeAtLocation(node.parent).getProperty(field.name);
      if (unpacked?.declarations?.[0] === field.declarations?.[0]) return node.initializer;
    }
    return ts.forEachChild(node, visit);
  };
  return visit(scope);
}

/** The schema's `.default()`, or else the default with which one of `scopes` unpacks the field. */
export function defaultOf(checker, field, scopes) {
  const call = [...chainOf(checker, field.declarations?.[0])].find(
    (node) => ts.isCallExpression(node) && ["default", "prefault"].includes(node.expression.name?.text),
  );
  const node = call?.arguments[0] ?? scopes.map((scope) => unpackedIn(checker, scope, field)).find(Boolean);
  return node && valueOf(checker, node);
}
