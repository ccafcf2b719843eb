import { Stack } from 'expo-router';
import { useState } from 'react';
import { Pressable, Text, View } from 'react-native';

/** A transparent native header, with a button in it and a button under it. */
export default function HeaderPage() {
  const [pressCount, setPressCount] = useState(0);
  const renderSaveButton = () => (
    <Pressable onPress={() => setPressCount((count) => count + 1)}>
      <Text>Save</Text>
    </Pressable>
  );
  return (
    <View>
      <Stack.Screen options={{ headerTransparent: true, headerRight: renderSaveButton }} />
      <Pressable testID="under-header" style={{ height: 70 }} onPress={() => setPressCount(-1)} />
      <Text selectable style={{ marginTop: 100 }}>
        Saved {pressCount} times
      </Text>
    </View>
  );
}
