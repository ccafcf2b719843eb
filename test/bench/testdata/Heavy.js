import { useLocalSearchParams } from 'expo-router';
import { useState } from 'react';
import { Pressable, ScrollView, Text, TextInput } from 'react-native';
import { create } from 'zustand';
import * as steps from '../src/steps';

export const useOrders = create(() => ({ orders: [], visits: 0 }));

function total(orders) {
  const count = orders.length;
  const sum = orders.reduce((sum, order) => sum + order.price, 0);
  return { count, sum };
}

function descend(depth) {
  return depth ? descend(depth - 1) : total(useOrders.getState().orders);
}

function work(milliseconds) {
  let n = 0;
  for (const end = Date.now() + milliseconds; Date.now() < end; ) {
    for (const step of Object.values(steps)) n = step(n);
  }
  return n;
}

function Counter() {
  const [taps, setTaps] = useState(0);
  return (
    <Pressable testID="counter" onPress={() => setTaps(taps + 1)} style={{ height: 120 }}>
      <Text>Taps: {taps}</Text>
    </Pressable>
  );
}

function Field() {
  const [text, setText] = useState('');
  return <TextInput testID="field" value={text} onChangeText={setText} style={{ height: 48 }} />;
}

function Row({ number }) {
  return (
    <Pressable testID={`button-${number}`} onPress={() => {}} style={{ height: 48 }}>
      <Text>Button {number}</Text>
    </Pressable>
  );
}

export default function Heavy() {
  const { buttons } = useLocalSearchParams();
  const [renders, setRenders] = useState(0);
  globalThis.heavy = { useOrders, descend, work, render: () => setRenders(renders + 1) };
  return (
    <ScrollView testID="list">
      <Counter />
      <Field />
      {Array.from({ length: Number(buttons) }, (_, index) => (
        <Row key={index} number={index + 1} />
      ))}
    </ScrollView>
  );
}
