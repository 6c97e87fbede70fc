const KEY = 'a+b/c==';

/** A name for each, a secret, and how a server may quote it. */
export const ENCODINGS = [
  ['as it is', KEY, KEY],
  ['percent-encoded', KEY, 'a%2Bb%2Fc%3D%3D'],
  ['percent-encoded in lower case', KEY, 'a%2bb%2fc%3d%3d'],
  ['percent-encoded in part', KEY, 'a%2Bb/c=='],
  ['percent-encoded twice', KEY, 'a%252Bb%252Fc%253D%253D'],
  ['with its plus read as a space', KEY, 'a b/c=='],
  ['escaped for JSON', KEY, 'a\\u002Bb\\/c=='],
  ['escaped for HTML', KEY, 'a&#43;b&#x2F;c&#61;&#61;'],
  ['in base64', KEY, btoa(KEY).replaceAll('=', '')],
  ['in upper case', KEY, 'A+B/C=='],
  ['as percent-encoded UTF-8', 'clé-秘密-key', encodeURIComponent('clé-秘密-key')],
];
