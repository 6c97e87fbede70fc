import { type Outcome, RequestError } from '../../base/errors.js';
import { Failure } from '../../base/failure.js';
import { digest, digestText } from '../../base/ids.js';
import type { Call } from '../../core/call/call.js';
import { FIRST_USE, withOtherUses } from '../../core/outcome/ledger.js';
import { type Report, reportUnsent } from '../../core/outcome/report.js';
import { isStream } from '../../http/request/body.js';
import { planKey } from '../keys/plan.js';
import type { ClientSettings } from '../options.js';
import { withCoverage } from '../writes/reconciler.js';

type SdkCall = Call<ClientSettings>;

const REMEMBER_MS = 10 * 60_000;

// OpenAI's SDK drops an error whose message speaks of a timeout, so this one must not.
const NOT_SENT = 'was not sent, because an identical write failed less than ten minutes ago';

/** Keeps an SDK's own retries from doubling a write: it remembers failed writes that may have been applied. */
export class RepeatGuard {
  /** By digest, oldest first. */
  readonly #failed = new Map<string, { outcome: Outcome; key: string | undefined; expiresAt: number }>();
  /** The digest of a file takes time, and an SDK that has stopped waiting for a write may retry sooner. */
  #recording: Promise<void> | undefined;

  /** Calls `send`, unless that could double a write. */
  async send(call: SdkCall, send: () => Promise<Report>): Promise<Report> {
    if (!this.#recording || !needsGuard(call)) return send();
    await this.#recording;
    this.#forgetExpired();
    const id = this.#failed.size > 0 ? await digestOf(call) : '';
    const earlier = this.#failed.get(id);
    if (!earlier) return send();
    const { outcome, key } = earlier;
    // A key that the client generates is no help, since a repeat gets a new one.
    const hasSameKey = !!key && key === ownKeyOf(call);
    if (!hasSameKey && !withCoverage(call).idempotent)
      return reportUnsent(new Failure(RequestError, NOT_SENT), { ...FIRST_USE, outcome });

    // The SDK throws only its last error, so that one must also speak for the earlier call.
    const report = await send();
    if (report.failure && !hasSameKey) return withOtherUses(report, 'unknown');
    if (report.failure && !report.ruledOut) return withOtherUses(report, outcome);
    this.#failed.delete(id);
    return report;
  }

  async recordFailure(
    call: SdkCall,
    { outcome, attempts }: RequestError | Report,
    report?: Report,
  ): Promise<void> {
    if (outcome === 'not-applied' || attempts === 0 || !needsGuard(call)) return;
    const key = ownKeyOf(call);
    // Under the caller's key even a rejection is 'unknown', since the key may have been used before.
    if (key && outcome === 'unknown' && !report?.lost) return;
    this.#recording = Promise.all([digestOf(call), this.#recording]).then(([id]) => {
      this.#failed.delete(id);
      this.#failed.set(id, { outcome, key, expiresAt: performance.now() + REMEMBER_MS });
    });
    await this.#recording;
  }

  #forgetExpired(): void {
    for (const [id, { expiresAt }] of this.#failed) {
      if (expiresAt > performance.now()) break;
      this.#failed.delete(id);
    }
  }
}

/** A stream cannot be compared with another. */
function needsGuard(call: SdkCall): boolean {
  return call.writes && !isStream(call.request.body.payload);
}

/** The intent or the key that the caller brought, if it counts as one. */
function ownKeyOf(call: SdkCall): string | undefined {
  const plan = planKey(call);
  if (plan.source === 'intent') return `intent ${call.settings.intent}`;
  return plan.source === 'caller' ? `key ${plan.key}` : undefined;
}

async function digestOf({ settings, method, url, request }: SdkCall): Promise<string> {
  const target = JSON.stringify([settings.scope, method, url.href]);
  const { form, payload = '' } = request.body;
  const boundary = /;\s*boundary="?([^";]+)/i.exec(request.headers['content-type'] ?? '')?.[1];
  try {
    if (form || !boundary) return await digest([target, ...(form?.flat() ?? [payload as BlobPart])]);
    // Latin-1 gives each byte a character of its own.
    const text = new TextDecoder('latin1').decode(await new Response(payload as BodyInit).arrayBuffer());
    return await digest([target, ...text.split(boundary)]);
  } catch {
    // Bodies that cannot be read count as identical, which errs on the safe side.
    return digestText(target);
  }
}
