// The phone's screen, in density-independent pixels.

const [SHORT_SIDE, LONG_SIDE] = [412, 916];

export const DISPLAY = { width: SHORT_SIDE, height: LONG_SIDE, scale: 2.5 };
export const STATUS_BAR_HEIGHT = 24;

/** @param {boolean} isLandscape */
export function setOrientation(isLandscape) {
  [DISPLAY.width, DISPLAY.height] = isLandscape ? [LONG_SIDE, SHORT_SIDE] : [SHORT_SIDE, LONG_SIDE];
}

export const getSafeArea = () => ({
  insets: { top: STATUS_BAR_HEIGHT, right: 0, bottom: 0, left: 0 },
  frame: { x: 0, y: 0, width: DISPLAY.width, height: DISPLAY.height },
});

/** Returns the dimensions in the format of the DeviceInfo module. */
export function getDimensions() {
  const { width, height, scale } = DISPLAY;
  const pixels = { width: width * scale, height: height * scale, scale, fontScale: 1, densityDpi: scale * 160 };
  return { windowPhysicalPixels: pixels, screenPhysicalPixels: pixels };
}

/** Returns the keyboard's rectangle. The keyboard overlays the app, whose window is not resized. */
export function getKeyboardRect() {
  const height = DISPLAY.width > DISPLAY.height ? 180 : 300;
  return { x: 0, y: DISPLAY.height - height, width: DISPLAY.width, height };
}
