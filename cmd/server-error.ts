/** A master could not be reached, or could not do its work. When `transient`, the same call may be repeated. */
export class ServerError extends Error {
  override name = "ServerError";
  readonly transient: boolean;

  constructor(message: string, options: { transient: boolean; cause?: unknown }) {
    super(message, options);
    this.transient = options.transient;
  }
}
