const MESSAGE = /(message|msg)s?$/i;
/** Suffixes of the member names that hold an API's message, best first. */
const MESSAGE_NAMES = [
  /^message$/i,
  MESSAGE,
  /(detail|desc|description|summary|explanation|reason|diagnostic)s?$/i,
  /(err|error|problem|failure)s?$/i,
];
/** Members that may hold anything. They count only with several words in them. */
const VAGUE_NAME =
  /(text|title|string|value|cause|info|label|issue|fault|exception|status|data|result|response)s?$/i;
/** Members that describe the failure. Any other may echo a record, with a `description` or `title` of its own. */
const ABOUT_FAILURE = /^$|err|fault|exception|fail|problem|issue|detail|message|reason|meta|status|response/i;
/** A sentence, a heading such as "Bad Request", or a code. Some scripts have no spaces, and no letter case. */
const FORMS = [/\s[a-z]|[^ -~\s]/, /\S\s+\S/, /\S/];
const CODE = 2;
/** Bounds the recursion for any body. Both objects and arrays count. */
const MAX_NESTING = 8;
/** A name is matched once for each text under it, so a long name would multiply the work. */
const MAX_NAME_CHARS = 64;

interface Candidate {
  text: string;
  /** One digit for each criterion, the weightiest first. Lower is better. */
  rank: string;
}

/**
 * The message in an API's own envelope. A sentence is preferred to a heading or a code, a plain name to a
 * vague one, and an outer member to an inner one.
 */
export function readDetail(body: unknown): string | undefined {
  let best: Candidate | undefined;

  function visit(value: unknown, names: string[], nesting: number): void {
    if (typeof value === 'string') {
      const found = asCandidate(value, names);
      if (found && (!best || found.rank < best.rank)) best = found;
    } else if (typeof value === 'object' && nesting < MAX_NESTING) {
      for (const [name, inner] of Object.entries(value ?? {}))
        visit(inner, Array.isArray(value) ? names : [name.slice(-MAX_NAME_CHARS), ...names], nesting + 1);
    }
  }

  // A body that is text has no envelope, and may be a whole page.
  if (typeof body === 'object') visit(body, [], 0);
  return best?.text;
}

/** `names` is the path to the text, innermost first. It is empty for the items of a top-level array. */
function asCandidate(text: string, names: string[]): Candidate | undefined {
  const [name = 'message', parent = ''] = names;
  const form = FORMS.findIndex((pattern) => pattern.test(text));
  const named = MESSAGE_NAMES.findIndex((pattern) => pattern.test(name));
  const isMessage = MESSAGE.test(name);
  // The outermost `title` is the problem's own.
  const isVague = named < 0 && form < CODE && VAGUE_NAME.test(name) && (name !== 'title' || parent !== '');
  const isAboutFailure = isMessage || /err/i.test(name) || ABOUT_FAILURE.test(parent);
  if (form < 0 || !isAboutFailure || (named < 0 && !isVague)) return undefined;
  // A member named `message` loses to a nested sentence only if it holds a code.
  const outerForm = isMessage && form < CODE ? 0 : form;
  return { text, rank: [outerForm, +isVague, names.length, form, named + 1].join('') };
}
