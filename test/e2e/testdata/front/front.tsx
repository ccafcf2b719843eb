import { useRef, useState } from 'react';
import { Button, Text, TextInput, View } from 'react-native';

const fieldStyle = { borderWidth: 1, height: 40, minWidth: 40, margin: 4 };

/** One-digit inputs that focus the next input after a render. The input at `brokenIndex` drops its digit. */
function CodeBoxes({ name, brokenIndex }: { name: string; brokenIndex?: number }) {
  const inputs = useRef<(TextInput | null)[]>([]);
  const [digits, setDigits] = useState(['', '', '', '']);
  const setDigit = (index: number, digit: string) => {
    if (index !== brokenIndex) setDigits((previous) => previous.map((value, i) => (i === index ? digit : value)));
    if (digit) setTimeout(() => inputs.current[index + 1]?.focus(), 60);
  };
  return (
    <View style={{ flexDirection: 'row' }}>
      {[0, 1, 2, 3].map((index) => (
        <TextInput
          key={index}
          testID={`${name}-${index}`}
          ref={(input) => void inputs.current.splice(index, 1, input)}
          maxLength={1}
          value={digits[index]}
          onChangeText={(digit) => setDigit(index, digit)}
          style={[fieldStyle, { width: 40 }]}
        />
      ))}
      <Text>{`${name}=${digits.join('')}`}</Text>
    </View>
  );
}

export default function Front() {
  const [phone, setPhone] = useState('');
  const [answer, setAnswer] = useState('none');
  return (
    <View>
      <TextInput
        testID="phone"
        value={phone.replace(/(\d\d)(?=\d)/g, '$1-')}
        onChangeText={(text) => setPhone(text.replace(/\D/g, ''))}
        style={fieldStyle}
      />
      <CodeBoxes name="code" />
      <CodeBoxes name="broken" brokenIndex={2} />
      <Text>{`phone=${phone} answer=${answer}`}</Text>
      <Button title="Remove" onPress={() => setAnswer(String(confirm('Remove the order?')))} />
      <Button title="Rename" onPress={() => setAnswer(String(prompt('New name?', 'old')))} />
      <Button title="Act" onPress={() => (globalThis as any).onAct()} />
    </View>
  );
}
