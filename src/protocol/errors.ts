import { z } from "zod";

export const errorResultSchema = z.looseObject({
  status: z.literal("error"),
  code: z.string(),
  message: z.string(),
  hint: z.string(),
});
export type ErrorResult = z.infer<typeof errorResultSchema>;

/**
 * A failure whose text is meant for the user. Anything else that is thrown is a defect, and its text stays in the logs.
 * Over HTTP the code sets the status: see `src/surfaces/replies.ts`.
 */
export class FermiacError extends Error {
  readonly code: string;
  readonly hint: string;
  /** Extra fields of the error result, such as `line` or `run_id`. */
  readonly details: Record<string, unknown>;

  constructor(code: string, message: string, hint: string, details: Record<string, unknown> = {}) {
    super(message);
    this.name = "FermiacError";
    this.code = code;
    this.hint = hint;
    this.details = details;
  }

  static from({ status: _, code, message, hint, ...details }: ErrorResult): FermiacError {
    return new FermiacError(code, message, hint, details);
  }

  toResult(): ErrorResult {
    return { status: "error", code: this.code, message: this.message, hint: this.hint, ...this.details };
  }
}

/** The result for anything thrown. `logDefect` receives what is not a `FermiacError`. */
export function toErrorResult(error: unknown, logDefect: (error: unknown) => void): ErrorResult {
  if (error instanceof FermiacError) return error.toResult();
  logDefect(error);
  return {
    status: "error",
    code: "internal_error",
    message: "Fermiac failed on its side.",
    hint: "Try again. If it fails again, the operator's log has the cause.",
  };
}

export const cancelledError = (): FermiacError =>
  new FermiacError("cancelled", "The job was cancelled.", "Make the call again to start it anew.");
