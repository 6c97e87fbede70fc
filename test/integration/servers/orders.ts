/** The list that each server pages. No page size in use divides it. */
export const ORDERS = Array.from({ length: 53 }, (_, index) => ({ id: index + 1, qty: 1 }));
