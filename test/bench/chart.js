import { format } from './report.js';

const [WIDTH, LABELS, LONGEST, TOP, ROW] = [760, 260, 410, 56, 30];

/** A bar chart of `{ label, value, ours }`, shortest first. It has its own background, for dark pages. */
export function barChart(title, unit, bars) {
  const sorted = bars.toSorted((a, b) => a.value - b.value);
  const height = TOP + ROW * bars.length + 12;
  const rows = sorted.map(({ label, value, ours }, index) => {
    const length = Math.round((LONGEST * value) / sorted.at(-1).value);
    return `  <g transform="translate(${LABELS} ${TOP + ROW * index})" font-weight="${ours ? 600 : 400}">
    <text x="-10" y="15" text-anchor="end">${label}</text>
    <rect width="${length}" height="20" rx="3" fill="${ours ? '#0b6bcb' : '#aab4bf'}"/>
    <text x="${length + 8}" y="15">${format(value)} ${unit}</text>
  </g>`;
  });
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${height}" viewBox="0 0 ${WIDTH} ${height}" role="img" font-family="system-ui, sans-serif" font-size="14" fill="#1f2328">
  <title>${title}</title>
  <rect width="100%" height="100%" rx="8" fill="#fff"/>
  <text x="20" y="32" font-size="16" font-weight="600">${title}</text>
${rows.join('\n')}
</svg>
`;
}
