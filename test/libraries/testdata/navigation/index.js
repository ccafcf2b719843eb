// The same navigators, built on each major version of React Navigation. Every screen stays mounted.
import { registerRootComponent } from 'expo';
import * as navigation6 from 'navigation-6';
import * as navigation7 from 'navigation-7';
import * as navigation8 from 'navigation-8';
import { useState } from 'react';
import { Button, Text, View } from 'react-native';

function createNavigator(library, router) {
  function Navigator({ children }) {
    const { state, descriptors, NavigationContent, render } = library.useNavigationBuilder(router, { children });
    const screens = state.routes.map((route) => <View key={route.key}>{descriptors[route.key].render()}</View>);
    return render ? render(screens) : <NavigationContent>{screens}</NavigationContent>;
  }
  return library.createNavigatorFactory(Navigator)();
}

function Title({ text }) {
  return <Text>{text}</Text>;
}

function createApp(version, library) {
  const Stack = createNavigator(library, library.StackRouter);
  const Tab = createNavigator(library, library.TabRouter);
  const Page = ({ route }) => <Title text={`${route.name} of ${version}`} />;
  const Tabs = () => (
    <Tab.Navigator>
      <Tab.Screen name="Feed" component={Page} />
      <Tab.Screen name="Profile" component={Page} />
    </Tab.Navigator>
  );
  return (
    <library.BaseNavigationContainer key={version}>
      <Stack.Navigator>
        <Stack.Screen name="Tabs" component={Tabs} />
        <Stack.Screen name="Help" component={Page} />
      </Stack.Navigator>
    </library.BaseNavigationContainer>
  );
}

const apps = { 6: createApp(6, navigation6), 7: createApp(7, navigation7), 8: createApp(8, navigation8) };

function App() {
  const [selectedVersion, setSelectedVersion] = useState();
  return (
    <View>
      {Object.keys(apps).map((version) => (
        <Button key={version} title={`Version ${version}`} onPress={() => setSelectedVersion(version)} />
      ))}
      {apps[selectedVersion]}
    </View>
  );
}

registerRootComponent(App);
