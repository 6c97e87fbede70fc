import { build } from 'tsup';

/** Child processes and browsers load `dist`, so it must match the source. Declarations are left as they are. */
export default function setup() {
  return build({ dts: false, clean: false, silent: true });
}
