/** Rewrites mathematics, as LaTeX or as people type it, in the notation of mathjs. */
import { plain } from "./plain";

const FUNCTIONS = "sqrt|cbrt|nthRoot|abs|exp|log|a?sin|a?cos|a?tan|sec|csc|cot";
/** One argument of a LaTeX command: a group with no braces inside, or a single sign. */
const ARGUMENT = String.raw` ?(\{[^{}]*\}|\\[a-z]+(?![a-z{])|[\da-z])`;
const FRACTION = new RegExp(String.raw`\\frac${ARGUMENT}${ARGUMENT}`, "g");
const ROOT = new RegExp(String.raw`\\sqrt(?:\[(\w+)\])?${ARGUMENT}`, "g");
const BARE_CALL = new RegExp(String.raw`(${FUNCTIONS}) ?(\d+(?:\.\d+)?|pi|[a-z](?![a-z(]))`, "g");
const TOKEN = new RegExp(
  String.raw`(?:${FUNCTIONS})(?= ?\()|pi|Infinity|(?:\d+(?:\.\d+)?|\.\d+)(?:e[-+]?\d+)?|\S`,
  "g",
);

/** Writes "2½", "x²" and "−" with ordinary signs. */
export function withPlainSigns(text: string): string {
  return text
    .replace(/(\d?) ?([¼-¾⅐-⅞])/g, (_, whole, part) => `${whole} ${part.normalize("NFKC")}`)
    .replace(/[⁰¹²³⁴-⁹]+(?=⁄)|(?<=⁄)[₀-₉]+/g, (digits) => ` ${digits.normalize("NFKC")}`)
    .replace(/⁻?[⁰¹²³⁴-⁹]+/g, (power) => `^{${power.normalize("NFKC")}}`)
    .replace(/⁄ ?/g, "/")
    .replace(/\\frac ?(\d) ?(\d)/g, "\\frac{$1}{$2}")
    .replace(/[−–]/g, "-")
    .replace(/[×·⋅]|\\times|\\cdot/g, "*")
    .replace(/÷|\\div/g, "/")
    .replace(/°|\^ ?\{?\\circ\}?|[$€£¥₹]/g, "");
}

/** Commands and groups become brackets, the innermost first. */
function withoutCommands(latex: string): string {
  const inside = (argument: string) => `(${argument.replace(/[{}]/g, "")})`;
  const next = latex
    .replace(FRACTION, (_, above, below) => `(${inside(above)}/${inside(below)})`)
    .replace(ROOT, (_, index, of) => (index ? `nthRoot(${inside(of)};${index})` : `sqrt${inside(of)}`))
    .replace(/([_^])\{([^{}]*)\}/g, "$1($2)");
  return next === latex ? latex.replaceAll("{", "(").replaceAll("}", ")") : withoutCommands(next);
}

/**
 * An expression for mathjs, or undefined if the text is anything else. Only numbers, one-letter variables,
 * arithmetic and the functions above get through, so evaluating it can neither run code nor take long.
 */
export function toExpression(text: string): string | undefined {
  const latex = withPlainSigns(plain(text))
    .replace(/(?<![\d.^])(\d+) ?\\frac ?\{(\d+)\} ?\{(\d+)\}/g, "$1 $2/$3")
    .replace(/(?<![\d.^])(\d+) (\d+\/\d+)/g, "($1+$2)");
  const typed = withoutCommands(latex)
    .replace(/\\?\bpi\b|π/g, " pi ")
    .replace(/\\infty|∞/g, " Infinity ")
    .replace(/\\(?:theta|alpha|beta|lambda)/g, (name) => ` ${"θαβλ"["tabl".indexOf(name[1])]} `)
    .replace(/\\(?=ln|log|exp|sin|cos|tan|sec|csc|cot|arc)/g, " ")
    .replace(/\barc(?=sin|cos|tan)/g, "a")
    .replace(/\bln/g, "log")
    .replaceAll("√", " sqrt")
    .replaceAll("∛", " cbrt")
    .replace(/\|([^|]+)\|/g, " abs($1)")
    .replace(/ +/g, " ")
    .replace(BARE_CALL, "$1($2)");
  // Three letters in a row are a word, and "B52" or "3 5" is no product.
  const rest = typed.replace(new RegExp(`${FUNCTIONS}|Infinity|pi|abc|xyz|(?<=\\d)e(?=[-+]?\\d)`, "g"), "#");
  if (/[a-z]{3}|[a-z]\d|\d \d/i.test(rest)) return undefined;
  const tokens = typed.match(TOKEN) ?? [];
  if (tokens.some((token) => token.length === 1 && !/[\da-zα-ω+*/^!();-]/i.test(token))) return undefined;
  const isFunction = (token: string) => new RegExp(`^(?:${FUNCTIONS})$`).test(token);
  const isProduct = (left = "+", right: string) =>
    !/^[-+*/^(;]$/.test(left) && !isFunction(left) && !/^[-+*/^!);]$/.test(right);
  const spaced = tokens.map((token, i) => (isProduct(tokens[i - 1], token) ? `* ${token}` : token));
  return spaced.join(" ").replace(/(nthRoot .*?);/g, "$1,") || undefined;
}
