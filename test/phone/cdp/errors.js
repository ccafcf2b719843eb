export const INVALID_REQUEST = -32600;
export const METHOD_NOT_FOUND = -32601;
export const INTERNAL_ERROR = -32603;
export const SERVER_ERROR = -32000;

/** An error that is sent as the response to a request. */
export class CdpError extends Error {
  /**
   * @param {number} code
   * @param {string} message
   */
  constructor(code, message) {
    super(message);
    this.code = code;
  }

  /** @param {string} method */
  static unsupported(method) {
    return new CdpError(METHOD_NOT_FOUND, `Unsupported method '${method}'`);
  }

  /** @param {number} id */
  toResponse(id) {
    return { id, error: { code: this.code, message: this.message } };
  }
}

/** A request that would hang or crash a real app, or that an observer must not send. It terminates the phone. */
export class Violation extends Error {}
