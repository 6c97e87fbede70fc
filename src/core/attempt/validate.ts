import { DecodeError } from '../../base/errors.js';
import { Failure, failingAs } from '../../base/failure.js';
import { type Limits, within } from '../../base/limits.js';
import type { Schema } from '../../base/schema.js';

const schemaFailure = failingAs(DecodeError, 'got data on which the schema threw');

/** Returns the schema's output. @throws Failure */
export async function validate(schema: Schema, data: unknown, limits: Limits): Promise<unknown> {
  try {
    const pending = schema['~standard'].validate(data);
    // Not `instanceof`: another realm's promise would be taken for a result with no issues.
    const result = 'then' in pending ? await within(limits, pending) : pending;
    if (!result.issues) return result.value;
    // Only the path is shown, since an issue's message may quote the data.
    const path = result.issues[0]?.path
      ?.map((step) => String(typeof step === 'object' ? step.key : step))
      .join('.');
    throw new Failure(DecodeError, `got data that fails the schema at ${path || 'its root'}`, {
      cause: result.issues,
    });
  } catch (cause) {
    throw Object.assign(schemaFailure(cause), { parsed: true });
  }
}
