// biome-ignore-all lint/suspicious/noReactNativeDeepImports: the public entry needs a whole phone.
// The app. React Native's own start-up code installs its `fetch`, Blob, FormData, URL and the rest.
require('react-native/Libraries/Core/setUpGlobals');
require('react-native/Libraries/Core/setUpXHR');
require('react-native/Libraries/Core/setUpNavigator');

const POLYFILLS = {
  crypto: () => require('react-native-get-random-values'),
  URL: () => require('react-native-url-polyfill/auto'),
  TextDecoder: () => require('@bacons/text-decoder/install'),
};

globalThis.startApp = (without) => {
  for (const [name, install] of Object.entries(POLYFILLS)) if (name !== without) install();
  const scenarios = require('./scenarios.js');
  return async (name, input) => JSON.stringify(await scenarios[name](JSON.parse(input)));
};
