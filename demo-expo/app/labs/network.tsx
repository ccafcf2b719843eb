import { useState } from 'react';
import { StyleSheet, Text, View } from 'react-native';
import { Button } from '../../src/Button';
import { Card } from '../../src/Card';
import { Screen } from '../../src/Screen';
import { colors } from '../../src/theme';

/** Expo Router sends a relative URL to Metro, where metro.config.js handles it. */
async function fetchFixture(path: string) {
  const startTime = Date.now();
  try {
    const response = await fetch(`/fixture/${path}`);
    const { message } = await response.json().catch(() => ({ message: 'no message' }));
    return `${response.status} after ${Date.now() - startTime} ms: ${message}`;
  } catch (error) {
    return `Failed: ${error instanceof Error ? error.message : error}`;
  }
}

export default function NetworkLab() {
  const [result, setResult] = useState('No request yet');
  async function request(path: string) {
    setResult('Loading');
    setResult(await fetchFixture(path));
  }
  return (
    <Screen title="Network lab">
      <Card title="Requests">
        <View style={styles.row}>
          <Button testID="request-fast" label="At once" onPress={() => request('delay/0')} />
          <Button testID="request-slow" label="500 ms" onPress={() => request('delay/500')} />
        </View>
        <View style={styles.row}>
          <Button testID="request-slowest" label="2000 ms" onPress={() => request('delay/2000')} />
          <Button testID="request-503" label="503" color={colors.danger} onPress={() => request('status/503')} />
        </View>
      </Card>
      <Card title="Last answer">
        <Text testID="request-result" style={styles.result}>
          {result}
        </Text>
      </Card>
    </Screen>
  );
}

const styles = StyleSheet.create({
  row: { flexDirection: 'row', gap: 12 },
  result: { color: colors.text, fontSize: 17 },
});
