import { useEffect, useState } from 'react';
import { StyleSheet, Text, View } from 'react-native';
import { Button } from '../../src/Button';
import { Card } from '../../src/Card';
import { ModeCard } from '../../src/ModeCard';
import { Screen } from '../../src/Screen';
import { colors } from '../../src/theme';

const FRAMES = 40;
const SIMULATION_MS = 40;

const eased = (progress: number) => 1 - (1 - progress) ** 2;

/** Computes the same level as the formula, with a deliberately slow iteration. */
function simulated(progress: number) {
  let level = 0;
  for (const end = Date.now() + SIMULATION_MS; Date.now() < end; ) level += (eased(progress) - level) / 2;
  return level;
}

function Cup({ isFixed }: { isFixed: boolean }) {
  const [pours, setPours] = useState(0);
  const [level, setLevel] = useState(0);
  useEffect(() => {
    if (pours === 0) return;
    let frame = 0;
    let request = requestAnimationFrame(function pour() {
      if (++frame < FRAMES) request = requestAnimationFrame(pour);
      const next = isFixed ? eased(frame / FRAMES) : simulated(frame / FRAMES);
      setLevel(frame < FRAMES ? next : 1);
    });
    return () => cancelAnimationFrame(request);
  }, [pours, isFixed]);
  return (
    <Card title="Cup">
      <View style={styles.cup}>
        <View style={[styles.coffee, { width: `${100 * level}%` }]} />
      </View>
      <Text testID="level" style={styles.value}>
        {level === 1 ? `Full after pour ${pours}` : 'Not full'}
      </Text>
      <View style={styles.row}>
        <Button
          testID="pour"
          label="Pour"
          onPress={() => {
            setLevel(0);
            setPours((n) => n + 1);
          }}
        />
      </View>
    </Card>
  );
}

export default function AnimationLab() {
  const [isFixed, setFixed] = useState(false);
  return (
    <Screen title="Animation lab">
      <ModeCard
        isFixed={isFixed}
        onChange={setFixed}
        faulty="Each frame runs a simulation."
        fixed="Each frame uses a formula."
      />
      <Cup key={String(isFixed)} isFixed={isFixed} />
    </Screen>
  );
}

const styles = StyleSheet.create({
  cup: { height: 40, borderRadius: 12, overflow: 'hidden', backgroundColor: colors.background },
  coffee: { height: 40, backgroundColor: '#7a4a2b' },
  value: { color: colors.text, fontSize: 17 },
  row: { flexDirection: 'row' },
});
