appId: com.example.demoexpo
---
- launchApp
- assertVisible: "Visits: [1-9]"
- tapOn: {id: add}
- tapOn: {id: order}
- assertVisible: Receipt
- tapOn: {id: add}
- tapOn: {id: pay}
- assertVisible: {id: title}
