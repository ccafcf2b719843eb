import { memo } from 'react';
import { StyleSheet, Text, View } from 'react-native';
import { Button } from './Button';
import { Card } from './Card';
import { colors } from './theme';

type Props = { isFixed: boolean; onChange: (isFixed: boolean) => void; faulty: string; fixed: string };

/** Switches a lab between its faulty and fixed modes, and describes the current mode. */
export const ModeCard = memo(function ModeCard({ isFixed, onChange, faulty, fixed }: Props) {
  return (
    <Card title="Mode">
      <View style={styles.row}>
        <Button
          testID="mode-faulty"
          label="Faulty"
          color={isFixed ? colors.muted : colors.danger}
          onPress={() => onChange(false)}
        />
        <Button
          testID="mode-fixed"
          label="Fixed"
          color={isFixed ? colors.accent : colors.muted}
          onPress={() => onChange(true)}
        />
      </View>
      <Text testID="mode" style={styles.note}>
        {isFixed ? fixed : faulty}
      </Text>
    </Card>
  );
});

const styles = StyleSheet.create({
  row: { flexDirection: 'row', gap: 12 },
  note: { color: colors.text, fontSize: 15 },
});
