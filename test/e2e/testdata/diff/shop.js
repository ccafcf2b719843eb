// The first screen of the app that the diff tests compare. The clock, the ID and the port vary by themselves, and the
// visit count reveals data that an earlier run has left.
import AsyncStorage from '@react-native-async-storage/async-storage';
import { router } from 'expo-router';
import { useEffect, useState } from 'react';
import { Text, TextInput, View } from 'react-native';
import { Button } from '../src/Button';
import { Card } from '../src/Card';
import { Screen } from '../src/Screen';

const row = { flexDirection: 'row', gap: 12 };
const orderId = Math.random().toString(36).slice(2, 8) + Math.floor(Math.random() * 10);

function Clock() {
  const [now, setNow] = useState(new Date());
  useEffect(() => {
    const timer = setInterval(() => setNow(new Date()), 1000);
    return () => clearInterval(timer);
  }, []);
  return <Text testID="clock">Time: {now.toISOString().slice(11, 19)}</Text>;
}

function Receipt({ cups }) {
  const [renderCount, setRenderCount] = useState(0);
  useEffect(() => {
    if (renderCount < 0) setRenderCount(renderCount + 1);
  }, [renderCount]);
  return (
    <Card title="Receipt">
      <Text testID="total">Total: {cups * 3} dollars</Text>
      <View style={{ marginTop: 0 }}>
        <Text>Order {orderId}</Text>
      </View>
      <View style={row}>
        <Button testID="pay" label="Pay" color="#4f46e5" onPress={() => router.push('/item/1')} />
      </View>
      <View style={row}>
        <Button testID="print" label="Print" onPress={() => {}} />
      </View>
    </Card>
  );
}

export default function Shop() {
  const [visits, setVisits] = useState(0);
  const [cups, setCups] = useState(0);
  const [isOrdered, setOrdered] = useState(false);
  const [coupon, setCoupon] = useState('');
  useEffect(() => {
    AsyncStorage.getItem('visits').then(async (stored) => {
      await AsyncStorage.setItem('visits', String(Number(stored) + 1));
      setVisits(Number(stored) + 1);
    });
  }, []);
  function addCup() {
    setCups(cups + 1);
  }
  async function placeOrder() {
    await fetch('/fixture/status/200');
    setOrdered(true);
  }
  return (
    <Screen title="Coffee shop">
      <Card title="Your order">
        <Clock />
        <Text testID="visits">Visits: {visits}</Text>
        <Text testID="cups">Cups: {cups}</Text>
        <TextInput testID="coupon" placeholder="Coupon" value={coupon} onChangeText={setCoupon} style={{ height: 44 }} />
        <View style={row}>
          <Button testID="add" label="Add a cup" onPress={addCup} />
          <Button testID="order" label="Order" onPress={placeOrder} />
        </View>
      </Card>
      {isOrdered && <Receipt cups={cups} />}
    </Screen>
  );
}
