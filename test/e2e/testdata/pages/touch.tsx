import { useLocalSearchParams } from 'expo-router';
import { Fragment, startTransition, useEffect, useRef, useState } from 'react';
import { Animated, Easing, Platform, Pressable, ScrollView, Text, TextInput, View } from 'react-native';

const SIZE = 48;
const FILL = { position: 'absolute', top: 0, right: 0, bottom: 0, left: 0 } as const;
const useNativeDriver = Platform.OS !== 'web';

/** Tests read and reset `presses`, and call `startMotion`. */
const testHooks = globalThis as unknown as {
  presses: string[];
  startMotion: (kind: string, delayMs: number) => void;
};
testHooks.presses = [];

function Key({ name, style }: { name: string; style?: object }) {
  return (
    <Pressable role="button" onPress={() => testHooks.presses.push(name)} style={style ?? { width: SIZE, height: SIZE }}>
      <Text>{name}</Text>
    </Pressable>
  );
}

/** A row of keys with the target `Keep`. Each motion moves another key to the target's previous position. */
function MovingRow() {
  const [scriptX] = useState(new Animated.Value(0));
  const [nativeX] = useState(new Animated.Value(0));
  const [margin, setMargin] = useState(0);
  const [cssX, setCssX] = useState(0);
  const [isCovered, setCovered] = useState(false);
  const scrollView = useRef<ScrollView>(null);

  useEffect(() => {
    const offsets: Record<string, number> = {};
    const motions: Record<string, (offset: number) => void> = {
      timing: (toValue) =>
        Animated.timing(scriptX, { toValue, duration: 500, easing: Easing.linear, useNativeDriver: false }).start(),
      spring: (toValue) => Animated.spring(scriptX, { toValue, useNativeDriver: false }).start(),
      native: (toValue) => Animated.timing(nativeX, { toValue, duration: 700, useNativeDriver }).start(),
      css: setCssX,
      jump: setMargin,
      steps(offset) {
        for (let step = 1; step <= 4; step++)
          setTimeout(() => setMargin(offset ? (SIZE * step) / 4 : SIZE - (SIZE * step) / 4), step * 90);
      },
      scroll: (x) => scrollView.current?.scrollTo({ x, animated: true }),
      cover() {
        setCovered(true);
        setTimeout(() => setCovered(false), 400);
      },
      oscillate() {
        const move = (toValue: number) => Animated.timing(scriptX, { toValue, duration: 150, useNativeDriver: false });
        Animated.loop(Animated.sequence([move(6), move(0)])).start();
      },
      endless() {
        scriptX.setValue(0);
        Animated.timing(scriptX, { toValue: 150, duration: 3000, easing: Easing.linear, useNativeDriver: false }).start();
      },
    };
    const channels: Record<string, string> = { spring: 'timing', steps: 'jump' };
    testHooks.startMotion = (kind, delayMs) => {
      const channel = channels[kind] ?? kind;
      offsets[channel] = offsets[channel] ? 0 : SIZE;
      const start = () => motions[kind](offsets[channel]);
      if (delayMs) setTimeout(start, delayMs);
      else start();
    };
  }, [scriptX, nativeX]);

  const transition = Platform.OS === 'web' && { transitionProperty: 'transform', transitionDuration: '500ms' };
  return (
    <View>
      <ScrollView ref={scrollView} horizontal contentContainerStyle={{ width: 900 }}>
        <Animated.View style={{ flex: 1, marginLeft: margin, transform: [{ translateX: scriptX }] }}>
          <Animated.View style={{ transform: [{ translateX: nativeX }] }}>
            <View style={[{ flexDirection: 'row', transform: [{ translateX: cssX }] }, transition as object]}>
              {['Left', 'Keep', 'Right', 'Last'].map((name) => (
                <Key key={name} name={name} />
              ))}
            </View>
          </Animated.View>
        </Animated.View>
      </ScrollView>
      {isCovered && <Key name="Cover" style={FILL} />}
    </View>
  );
}

function Links() {
  // The letter spacing makes the lines differ from an estimate by font size.
  return (
    <Text style={{ width: 300, letterSpacing: 2 }}>
      Please read <Text onPress={() => testHooks.presses.push('rules')}>the rules</Text> and{' '}
      <Text onPress={() => testHooks.presses.push('policy')}>our data policy</Text> before you go on with it.
    </Text>
  );
}

function Opacity() {
  const [fade] = useState(new Animated.Value(0));
  const [code, setCode] = useState('');
  testHooks.startMotion = (_kind, duration) => Animated.timing(fade, { toValue: 1, duration, useNativeDriver }).start();
  return (
    <View>
      <View style={{ opacity: 0 }}>
        <Text>Order sent</Text>
        <Key name="Wipe" />
        <TextInput testID="hidden-form" />
      </View>
      <Animated.Text style={{ opacity: fade }}>Fading in</Animated.Text>
      <View style={{ height: SIZE }}>
        <Text>Code {code.length}</Text>
        <TextInput testID="code" value={code} onChangeText={setCode} style={[FILL, { opacity: 0 }]} />
      </View>
    </View>
  );
}

function Form() {
  return (
    <ScrollView>
      <TextInput testID="note" style={{ height: SIZE }} />
      <Key name="Send" />
    </ScrollView>
  );
}

function SlowRow() {
  for (const end = Date.now() + 15; Date.now() < end; );
  return null;
}

function Transition() {
  const [rowCount, setRowCount] = useState(0);
  const rows = Array.from({ length: rowCount }, (_, index) => index);
  return (
    <View>
      <Pressable role="button" onPress={() => startTransition(() => setRowCount(50))}>
        <Text>Load</Text>
      </Pressable>
      <Text>{rowCount} rows</Text>
      {rows.map((row) => (
        <SlowRow key={row} />
      ))}
    </View>
  );
}

/** For the web only. */
function Inert() {
  return (
    <View>
      <Key name="Below" />
      <div inert style={{ ...FILL, background: 'white' }} />
    </View>
  );
}

/** For the web only. The menu opens over its trigger when the touch starts, so the trigger gets no click. */
function Menu() {
  const [isOpen, setOpen] = useState(false);
  const select = () => {
    testHooks.presses.push('Apple');
    setOpen(false);
  };
  return (
    <View>
      <Pressable role="button" onPointerDown={() => setOpen(true)} onPress={() => {}} style={{ height: SIZE }}>
        <Text>Fruit</Text>
      </Pressable>
      {isOpen && (
        <Pressable role="option" onPress={select} style={FILL}>
          <Text>Apple</Text>
        </Pressable>
      )}
    </View>
  );
}

/** For the web only. The first button's text comes from a fragment, and the second's from a portal in the first. */
function IndirectText() {
  const [valueNode, setValueNode] = useState<HTMLElement | null>(null);
  const [isOn, setOn] = useState(false);
  const [fragment] = useState(() => document.createDocumentFragment());
  return (
    <View>
      <button type="button" aria-pressed={isOn} onClick={() => setOn(true)}>
        <span>
          <Fragment key="placeholder">Choose</Fragment>
        </span>
        {valueNode && isOn && require('react-dom').createPortal(<Text>Banana</Text>, valueNode)}
        {require('react-dom').createPortal(<Key name="Detached" />, fragment)}
      </button>
      <button type="button" onClick={() => testHooks.presses.push('value')} style={{ height: SIZE }}>
        {/* React would send a click on the portal's content to the first button. */}
        <span ref={setValueNode} style={{ pointerEvents: 'none' }} />
      </button>
    </View>
  );
}

export default function Touch() {
  const { show } = useLocalSearchParams<{ show: string }>();
  const cases = {
    links: Links,
    opacity: Opacity,
    form: Form,
    transition: Transition,
    inert: Inert,
    menu: Menu,
    indirect: IndirectText,
  };
  const Case = cases[show as keyof typeof cases] ?? MovingRow;
  return <Case />;
}
