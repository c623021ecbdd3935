export const textResult = ({ text }) => ({ content: [{ type: 'text', text }] });

/** Toolyard returns data twice, as text and as structured content. Peers do the same, so that the sizes match. */
export const structuredResult = (data) => ({
  content: [{ type: 'text', text: JSON.stringify(data) }],
  structuredContent: data,
});
