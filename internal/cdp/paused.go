package cdp

// IsPausedExpression is true in a V8 that any session has paused. V8 evaluates on top of the paused
// code's frames, while at any other time the stack has only this function and the expression.
// It must be evaluated at the top level.
const IsPausedExpression = `((E,own=Object.getOwnPropertyDescriptor(E,"prepareStackTrace"),limit=E.stackTraceLimit)=>{` +
	`if(!Reflect.defineProperty(E,"prepareStackTrace",{value:(_,frames)=>frames.length,configurable:true}))return false;` +
	`E.stackTraceLimit=3;const depth=new E().stack;E.stackTraceLimit=limit;` +
	`own?Object.defineProperty(E,"prepareStackTrace",own):delete E.prepareStackTrace;return depth===3})(Error)`
