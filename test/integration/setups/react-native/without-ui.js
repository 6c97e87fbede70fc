// biome-ignore-all lint/suspicious/noReactNativeDeepImports: the public entry needs a whole phone.
// All that the polyfills and expo-sqlite import from 'react-native' and 'expo'.
import * as TurboModuleRegistry from 'react-native/Libraries/TurboModule/TurboModuleRegistry';

export { TurboModuleRegistry };
export const NativeModules = globalThis.nativeModuleProxy;
export const Platform = { OS: 'ios' };
export const requireNativeModule = TurboModuleRegistry.getEnforcing;
