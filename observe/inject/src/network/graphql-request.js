// Finds the GraphQL operations of a request. Only their names and types are recorded: documents and variables stay in the app.

import { ignoreErrors } from '../core/ignore-errors.js';
import { globals } from '../core/state.js';
import { decodeByteString, parseJSONOrUndefined, toByteString } from './encoding.js';

/** How much of a body in bytes is searched for GRAPHQL_KEY before all of it is decoded. */
const GRAPHQL_PREFIX_BYTES = 65536;
export const GRAPHQL_KEY = /"(query|operationName|variables|persistedQuery|documentId|doc_id|queryId)"\s*:/;
const GRAPHQL_PARAMETER = /(^|&)(query|operationName|variables|extensions|documentId|doc_id|queryId)=/;
export const GRAPHQL_URL = /graphql|\bgql\b/i;
export const GRAPHQL_NAME = /^[_A-Za-z]\w{0,99}$/;
export const GRAPHQL_STRING = /"""(?:\\"""|[\s\S])*?"""|"(?:\\.|[^"\\])*"/g;
const GRAPHQL_TYPES = ['query', 'mutation', 'subscription'];

/**
 * Returns the definition with the name `operationName`, or the first if that is empty. An anonymous one takes the name
 * of its first field. Returns undefined if `source` is not a GraphQL document.
 * @param {string} source
 * @param {string} operationName
 * @returns {GraphQLOperation | undefined}
 */
function findGraphQLDefinition(source, operationName) {
  const tokenizer = new RegExp(`${GRAPHQL_STRING.source}|#.*|\\w+|[^\\s,]`, 'g');
  /** @returns {string} */
  function readToken() {
    let token = tokenizer.exec(source)?.[0] || '';
    while (token[0] === '#') token = tokenizer.exec(source)?.[0] || '';
    return token;
  }
  /** Reads up to the token that closes the bracket just read. Returns false at the end of `source`. */
  function skipBrackets() {
    for (let depth = 1; depth > 0; ) {
      const token = readToken();
      if (!token) return false;
      if (token === '{' || token === '(') depth++;
      else if (token === '}' || token === ')') depth--;
    }
    return true;
  }

  for (;;) {
    let currentToken = readToken();
    const type = currentToken === '{' ? 'query' : currentToken;
    if (type !== 'fragment' && !GRAPHQL_TYPES.includes(type)) return undefined;
    if (currentToken !== '{') currentToken = readToken();
    const name = GRAPHQL_NAME.test(currentToken) ? currentToken : '';
    for (; currentToken !== '{'; currentToken = readToken()) {
      if (!currentToken || (currentToken === '(' && !skipBrackets())) return undefined;
    }
    if (type !== 'fragment' && (!operationName || !name || name === operationName)) {
      if (name || operationName) return { type, name: name || operationName };
      let field = readToken();
      while (field === '.') field = readToken();
      return GRAPHQL_NAME.test(field) ? { type, name: field, isAnonymous: true } : undefined;
    }
    if (!skipBrackets()) return undefined;
  }
}

/**
 * @param {any} parameters One operation's `query`, `operationName`, `variables` and `extensions`.
 * @param {string} url
 * @returns {GraphQLOperation | undefined}
 */
export function parseGraphQLOperation(parameters, url) {
  if (typeof parameters !== 'object' || parameters === null) return undefined;
  const { query, operationName } = parameters;
  const name = typeof operationName === 'string' && GRAPHQL_NAME.test(operationName) ? operationName : '';
  const isGraphQLURL = GRAPHQL_URL.test(url.split('?')[0] || '');
  if (typeof query === 'string' && query) {
    // A server rejects a document that has a syntax error or lacks the name. Record the operation, so that the failure
    // is reported.
    return findGraphQLDefinition(query, name) || (name || isGraphQLURL ? { name } : undefined);
  }
  const hash = parameters.extensions?.persistedQuery?.sha256Hash;
  const id = hash || parameters.documentId || parameters.doc_id || parameters.queryId || parameters.id;
  if (!(hash || (name && id) || (isGraphQLURL && (name || id)))) return undefined;
  const shortID = String(id)
    .replace(/^sha256:/, '')
    .slice(0, 12);
  return { name: name || shortID, isPersisted: true };
}

/** @param {string} queryString */
export function parseGraphQLQueryString(queryString) {
  if (!GRAPHQL_PARAMETER.test(queryString)) return undefined;
  /** @type {Record<string, unknown>} */
  const parameters = Object.create(null);
  queryString.split('&').forEach((pair) => {
    const name = pair.slice(0, pair.indexOf('='));
    const value = ignoreErrors(() => decodeURIComponent(pair.slice(name.length + 1).replace(/\+/g, ' '))) || '';
    parameters[name] = name === 'variables' || name === 'extensions' ? parseJSONOrUndefined(value) : value;
  });
  return parameters;
}

/**
 * Returns the text of a body, or of its `operations` field if it is a file upload.
 * @param {any} body
 * @param {string} contentType
 * @returns {unknown}
 */
export function getGraphQLBodyText(body, contentType) {
  if (typeof body !== 'object' || body === null) return body;
  if (globals.FormData && body instanceof globals.FormData) return body.getAll('operations')[0];
  if (typeof body.byteLength !== 'number') return body instanceof globals.URLSearchParams ? String(body) : undefined;
  if (!/^$|json|graphql|text\/plain|urlencoded|multipart\/form-data/i.test(contentType)) return undefined;
  const bytes = new Uint8Array(body.buffer || body, body.byteOffset, body.byteLength);
  const prefix = toByteString(bytes.subarray(0, GRAPHQL_PREFIX_BYTES));
  if (/multipart/i.test(contentType)) {
    return decodeByteString(/name="operations"\r\n(?:.+\r\n)*\r\n([\s\S]*?)\r\n--/.exec(prefix)?.[1] || '');
  }
  if (!/graphql|urlencoded/i.test(contentType) && !GRAPHQL_KEY.test(prefix)) return undefined;
  return decodeByteString(prefix + toByteString(bytes.subarray(GRAPHQL_PREFIX_BYTES)));
}
