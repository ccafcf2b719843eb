import { useState } from 'react';
import { Pressable, ScrollView, Text } from 'react-native';

function Counter() {
  const [taps, setTaps] = useState(0);
  return (
    <Pressable testID="counter" onPress={() => setTaps(taps + 1)} style={{ height: 120 }}>
      <Text>Taps: {taps}</Text>
    </Pressable>
  );
}

export default function Buttons() {
  const [buttonCount, setButtonCount] = useState(0);
  globalThis.showButtons = setButtonCount;
  return (
    <ScrollView>
      <Counter />
      {Array.from({ length: buttonCount }, (_, index) => (
        <Pressable key={index} testID={`button-${index + 1}`} onPress={() => {}} style={{ height: 48 }}>
          <Text>Button {index + 1}</Text>
        </Pressable>
      ))}
    </ScrollView>
  );
}
