import { useLocalSearchParams } from 'expo-router';
import { useRef, useState } from 'react';
import { ActivityIndicator, FlatList, type GestureResponderEvent, Pressable, Text, TextInput, View } from 'react-native';

const rowStyle = { height: 48, justifyContent: 'center' } as const;

function EdgeCases() {
  const [names, setNames] = useState(['Apple', 'Banana', 'Cherry']);
  const [pressed, setPressed] = useState('nothing');
  const renderControl = (name: string, style: object) => (
    <Pressable testID={name} onPress={() => setPressed(name)} onLongPress={() => setPressed('long')} style={[rowStyle, style]}>
      <Text>{name}</Text>
    </Pressable>
  );
  return (
    <View>
      <Text>Pressed {pressed}</Text>
      {names.map((name, index) => (
        <Pressable key={index} testID={`fruit-${index}`} style={rowStyle} onPress={() => setNames(names.filter((otherName) => otherName !== name))}>
          <Text>{name}</Text>
        </Pressable>
      ))}
      <Pressable testID="card" onPress={() => setPressed('card')} style={{ padding: 30 }}>
        {renderControl('inner', {})}
      </Pressable>
      <View>
        {renderControl('under', {})}
        {renderControl('over', { position: 'absolute', left: 0, right: 0 })}
      </View>
      <TextInput testID="free" style={rowStyle} />
      <TextInput testID="short" maxLength={3} style={rowStyle} />
    </View>
  );
}

function Zoomable() {
  const [zoom, setZoom] = useState(1);
  const pinchStart = useRef<{ span: number; zoom: number }>(undefined);
  function handlePinch({ nativeEvent: { touches } }: GestureResponderEvent) {
    const [firstTouch, secondTouch] = touches;
    if (!firstTouch || !secondTouch) return;
    const span = Math.hypot(firstTouch.pageX - secondTouch.pageX, firstTouch.pageY - secondTouch.pageY);
    pinchStart.current ??= { span, zoom };
    setZoom((pinchStart.current.zoom * span) / pinchStart.current.span);
  }
  return (
    <View
      testID="photo"
      style={{ height: 400, alignItems: 'center', justifyContent: 'center', touchAction: 'none' }}
      onStartShouldSetResponder={() => true}
      onResponderStart={handlePinch}
      onResponderMove={handlePinch}
      onResponderRelease={() => (pinchStart.current = undefined)}
    >
      <Text style={{ transform: [{ scale: zoom }] }}>Zoom {zoom.toFixed(1)}</Text>
    </View>
  );
}

function Lists({ isInverted }: { isInverted: boolean }) {
  const [pressed, setPressed] = useState('Pressed');
  const createPressHandler = (index: number) => () => setPressed(`${pressed} ${index}`);
  return (
    <View style={{ flex: 1 }}>
      <Text>{pressed}</Text>
      {[0, 1, 2].map((index) => (
        <View key={index} testID={`tag-${index}`}>
          <Pressable style={rowStyle} onPress={createPressHandler(index)}>
            <Text>Pick</Text>
          </Pressable>
        </View>
      ))}
      <FlatList
        inverted={isInverted}
        windowSize={2}
        data={Array.from({ length: 100 }, (_, index) => index)}
        renderItem={({ item }) => (
          <Pressable testID={`entry-${item}`} style={rowStyle} onPress={createPressHandler(item)}>
            <Text>Entry {item}</Text>
          </Pressable>
        )}
      />
    </View>
  );
}

export default function Cases() {
  const { show, inverted } = useLocalSearchParams();
  if (show === 'spinner') return <ActivityIndicator style={{ flex: 1 }} />;
  if (show === 'empty') return <FlatList data={[]} renderItem={() => null} ListEmptyComponent={<Text>何もない</Text>} />;
  if (show === 'crash') throw new Error('The cases broke');
  if (show === 'zoom') return <Zoomable />;
  if (show === 'lists') return <Lists isInverted={!!inverted} />;
  return <EdgeCases />;
}
