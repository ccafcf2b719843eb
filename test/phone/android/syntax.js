// Parses a command line as sh does. Unsupported syntax, such as command substitution, is an error.

/**
 * @typedef {{tokens: string[], stdin?: string, stdout?: string, stderr?: string}} SimpleCommand Tokens are still quoted. A redirection is a path, "&1" or "&2".
 * @typedef {{operator: string, pipeline: SimpleCommand[]}} Step operator is the one that precedes the pipeline.
 */

const TOKEN =
  /[ \t]+|#[^\n]*|(2>&1|>&2|2?>|<|&&|\|\||[;&|\n])|((?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|[^\s'"\\;&|<>()`])+)|(.)/gsy;
const WORD_PART = /'([^']*)'|"((?:\\.|[^"\\])*)"|\\(.)|([^'"\\]+)/gs;
const QUOTED = /'[^']*'|"(?:\\.|[^"\\])*"|\\./gs;
const EXPANSION = /\\([$`"\\])|\$(\w+|\?)|\$\{(\w+)\}|(\$\(|`)/g;

/**
 * @param {string} word
 * @param {Record<string, string>} variables
 */
export function unquote(word, variables) {
  return word.replace(WORD_PART, (_, single, double, escaped, bare) => {
    if (single !== undefined || escaped !== undefined) return single ?? escaped;
    return String(double ?? bare).replace(EXPANSION, (_, character, name, braced, substitution) => {
      if (substitution) throw new SyntaxError(`unexpected '${substitution}'`);
      return character ?? (Object.hasOwn(variables, name ?? braced) ? variables[name ?? braced] : '');
    });
  });
}

/** Reports whether text ends with a newline outside quotes. @param {string} text */
export const isCompleteLine = (text) => text.endsWith('\n') && !/['"]/.test(text.replace(QUOTED, ''));

/** @type {(line: string) => Step[]} */
export function parseCommandLine(line) {
  /** @type {SimpleCommand} */
  let command = { tokens: [] };
  const steps = [{ operator: ';', pipeline: [command] }];
  /** @type {'stdin' | 'stdout' | 'stderr' | undefined} */
  let pendingRedirect;
  for (const [, operator, word, invalidCharacter] of line.matchAll(TOKEN)) {
    if (invalidCharacter)
      throw new SyntaxError(/['"]/.test(invalidCharacter) ? 'no closing quote' : `unexpected '${invalidCharacter}'`);
    if (word && pendingRedirect) {
      command[pendingRedirect] = word;
      pendingRedirect = undefined;
    } else if (word) command.tokens.push(word);
    else if (operator === '2>&1') command.stderr = '&1';
    else if (operator === '>&2') command.stdout = '&2';
    else if (operator === '<') pendingRedirect = 'stdin';
    else if (operator?.endsWith('>')) pendingRedirect = operator === '>' ? 'stdout' : 'stderr';
    else if (operator) {
      if (pendingRedirect || (command.tokens.length === 0 && operator !== '\n'))
        throw new SyntaxError(`unexpected '${operator}'`);
      command = { tokens: [] };
      if (operator === '|') steps[steps.length - 1].pipeline.push(command);
      else steps.push({ operator, pipeline: [command] });
    }
  }
  if (pendingRedirect) throw new SyntaxError("unexpected 'newline'");
  return steps.filter((step) => step.pipeline[0].tokens.length > 0);
}
