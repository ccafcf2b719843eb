// Each function on a line that ends with "runs" is executed by run(), and no other function is.
import { memo, useCallback, useMemo, useState } from 'react';
import { useAnimatedStyle, View } from 'stub';

export function declared(value: number) { return value + 1; } // runs
export function imported(value: number) { return value + 2; }
export const arrow = (value: number) => value * 2; // runs
export const importedArrow = (value: number) => value * 3;
export const identity = (value: number) => value; // runs
export const importedIdentity = (value: number) => value;
export const empty = () => {}; // runs
export const importedEmpty = () => {};
export const createObject = () => ({ text: 'é語' }); // runs
export async function load(value: number) { return await value; } // runs
export async function importedLoad(value: number) { return await value; }
export const loadArrow = async (value: number) => value; // runs
export const importedLoadArrow = async (value: number) => value;
export function* generate() { yield 1; } // runs
export function* importedGenerate() { yield 1; }
export function strict() { 'use strict'; return 1; } // runs
export const curried = (a: number) => // runs
  (b: number) => a + b;
export const immediate = (() => 7)(); // runs
export const methods = {
  called() { return 1; }, // runs
  uncalled() { return 2; },
  async uncalledAsync() { return 2; },
  get unread() { return 3; },
};
export class Used {
  count = [1]; // runs
  handler = () => this.count;
  constructor(start: number) { this.count.push(start); } // runs
  called() { return this.count; } // runs
  uncalled() { return this.count; }
  async uncalledAsync() { return this.count; }
}
export class Unused {
  count = [1];
  constructor(start: number) { this.count.push(start); }
}
export function useUnused() { return useCustom(); }
function useCustom(selector?: unknown) { return useState(0); } // runs

export function Component({ items }: { items: number[] }) { // runs
  const [count, setCount] = useCustom(
    (state: any) => state.count,
  );
  const total = useMemo(
    () => items.length + count, // runs
    [items, count],
  );
  const onPress = useCallback(
    () => setCount(total + 1),
    [total, setCount],
  );
  const style = useAnimatedStyle(
    () => ({ opacity: count }), // worklet
  );
  const ids = items.map(
    (item) => item, // runs
  );
  return (
    <View
      style={style}
      onPress={onPress}
      onLongPress={() => { console.log('long'); }}
      onFocus={() => {}}
      onBlur={async () => { await load(items.length); }}>
      {ids.map(
        (id) => <View key={id} total={total} />, // runs
      )}
    </View>
  );
}
export const Unrendered = memo(({ title }: { title: string }) => <View title={title} />);
export function scale(value: number) { 'worklet'; return arrow(value); } // worklet
export default () => 'default';

export async function run() { // runs
  const results = [declared(1), arrow(1), identity(1), empty(), createObject(), await load(1), await loadArrow(1)];
  return [...results, [...generate()], strict(), curried(1).length, methods.called(), new Used(2).called(), Component({ items: [1] })];
}
