/** How a call ended, as plain data that can leave a browser or another runtime. */
export function summarize(call) {
  return call.then(
    ({ headers: _headers, ...result }) => result,
    (error) => ({ ...error, message: error.message, fieldErrors: error.fieldErrors }),
  );
}
