import { useState } from 'react';
import { StyleSheet, Text, View } from 'react-native';
import { Button } from '../../src/Button';
import { Card } from '../../src/Card';
import { ModeCard } from '../../src/ModeCard';
import { Screen } from '../../src/Screen';
import { colors } from '../../src/theme';

const GRIND_MS = 100;
const SLICE_MS = 4;

function grind(ms: number) {
  let beans = 0;
  for (const end = Date.now() + ms; Date.now() < end; ) for (let i = 0; i < 5000; i++) beans += Math.sqrt(i);
  return beans;
}

function grindInSlices(remainingMs: number, onDone: () => void) {
  grind(SLICE_MS);
  if (remainingMs > SLICE_MS) setTimeout(() => grindInSlices(remainingMs - SLICE_MS, onDone));
  else onDone();
}

export default function PerformanceLab() {
  const [isFixed, setFixed] = useState(false);
  const [batches, setBatches] = useState(0);
  const countBatch = () => setBatches((n) => n + 1);

  function grindBatch() {
    if (isFixed) return grindInSlices(GRIND_MS, countBatch);
    grind(GRIND_MS);
    countBatch();
  }

  return (
    <Screen title="Performance lab">
      <ModeCard
        isFixed={isFixed}
        onChange={setFixed}
        faulty="A batch is ground in one go."
        fixed="A batch is ground in slices."
      />
      <Card title="Grinder">
        <Text testID="batches" style={styles.value}>
          Batches: {batches}
        </Text>
        <View style={styles.row}>
          <Button testID="grind" label="Grind a batch" onPress={grindBatch} />
        </View>
      </Card>
    </Screen>
  );
}

const styles = StyleSheet.create({
  value: { color: colors.text, fontSize: 17 },
  row: { flexDirection: 'row' },
});
