/** A wrong call or file. Its message is whole: it names the cause, and is all that the user needs to see. */
export class InputError extends Error {
  override name = "InputError";
}
