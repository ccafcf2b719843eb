/**
 * Removes the constructor frames of the error's class and its base classes from `stack`. V8 omits them but Hermes does
 * not, so every error of a class would be located at its super() call.
 * @param {Error} error
 * @param {string} stack
 */
export function dropConstructorFrames(error, stack) {
  /** @type {unknown[]} */
  const classNames = [];
  // Read through property descriptors, so that no app getter runs.
  let prototype = Object.getPrototypeOf(error);
  for (
    ;
    prototype && prototype !== Error.prototype && classNames.length < 20;
    prototype = Object.getPrototypeOf(prototype)
  ) {
    const errorClass = Object.getOwnPropertyDescriptor(prototype, 'constructor')?.value;
    if (typeof errorClass === 'function') classNames.push(Object.getOwnPropertyDescriptor(errorClass, 'name')?.value);
  }
  const framesStart = stack.indexOf('\n    at ');
  if (classNames.length === 0 || framesStart < 0) return stack;

  const frames = stack.slice(framesStart + 1).split('\n');
  for (let index = 0; index < frames.length - 1; index++) {
    const name = /^ +at (\S+) \(/.exec(frames[index] || '')?.[1];
    if (name === classNames[0]) return `${stack.slice(0, framesStart)}\n${frames.slice(index + 1).join('\n')}`;
    const isHelper = /\(native\)$|^ +at (Wrapper|_construct|_callSuper|_createSuperInternal)\d* /.test(
      frames[index] || '',
    );
    if (!isHelper && !classNames.includes(name)) break;
  }
  return stack;
}
