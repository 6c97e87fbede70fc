/** The part of an msw resolver's argument that these helpers read. The rest is passed on. */
export interface ResolverInfo {
  request: Request;
}

/**
 * An msw response resolver, other than a generator. It is declared here so that
 * `checkIdempotency` loads and compiles without msw.
 */
export type Resolver<Info extends ResolverInfo = ResolverInfo> = (
  info: Info,
) => Response | undefined | Promise<Response | undefined>;
