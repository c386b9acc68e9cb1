# The typed tutor's three lessons.
- name: closed_paths
  opening: Wire one battery to one bulb on your board, and we will work out what makes it glow.
  questions:
    - {topic: needed, ask: "What must be true of the wiring for the bulb to glow?", hint: "Trace the wire from one end of the battery with your finger.",
       correct: [bulb and battery share a closed path, there is a complete loop through both], partial: [there is a loop], incorrect: [one wire touches the bulb, the battery is close enough]}
    - {topic: terminals, ask: "How many of the bulb's terminals must be wired in?", hint: "The path has to go in and come out.",
       correct: [both, two], partial: [more than one], incorrect: [one, only the positive one]}
    - {topic: gap, ask: "Pull out one wire. Why did the bulb go dark?", hint: "Try to trace the loop again.",
       correct: [the path is open now, there is a gap in the loop], partial: [a wire is missing], incorrect: [the battery ran out, the charge leaked away]}
    - {topic: switch, ask: "What does opening a switch do to its path?", hint: "Look at the two contacts inside it.",
       correct: [it makes a gap, it breaks the loop], partial: [it turns things off], incorrect: [it lets current through, it reverses the battery]}
    - {topic: position, ask: "Does it matter where in the loop the switch sits?", hint: "Move it to the other side of the bulb and try.",
       correct: [a gap anywhere opens the loop], partial: [not really], incorrect: [it must come before the bulb, it must touch the battery]}
    - {topic: flipped, ask: "Turn the battery around. What does the bulb do?", hint: "Is the loop still complete?",
       correct: [it glows as before, it stays lit], partial: [it still does something], incorrect: [it goes out, it gets dimmer]}
    - {topic: short, ask: "What makes a short circuit?", hint: "Look for a loop that skips every bulb.",
       correct: [a closed path with a battery and no bulb], partial: [a loop with no bulb], incorrect: [a wire that is too short, an open switch]}
    - {topic: damage, ask: "Which part does a short circuit harm?", hint: "It is the only component in that loop.",
       correct: [the battery], partial: [whatever is in the loop], incorrect: [the bulb, the switch]}
- name: series_and_parallel
  opening: Now add a second bulb. There are two ways to wire it in, and they behave differently.
  questions:
    - {topic: series, ask: "When are two bulbs in series?", hint: "Count the loops that pass through the battery.",
       correct: [when they share a single path], partial: [when they are next to each other], incorrect: [when each has its own path, when they match]}
    - {topic: unscrewed, ask: "Unscrew one of the series bulbs. What does the other do?", hint: "An empty socket is a gap.",
       correct: [it goes out, it goes dark too], partial: [it changes], incorrect: [it gets brighter, it stays lit]}
    - {topic: why, ask: "Why does that happen?", hint: "Trace the path of the bulb that is left.",
       correct: [its only path now has a gap], partial: [the other bulb is gone], incorrect: [it gets all the power, the first bulb feeds it]}
    - {topic: parallel, ask: "When are two bulbs in parallel?", hint: "Can you reach one from the battery without crossing the other?",
       correct: [when each has its own path to the battery], partial: [when there are two paths], incorrect: [when the wires line up, when they share a single path]}
    - {topic: branch, ask: "Unscrew one of the parallel bulbs. What does the other do?", hint: "Check whether its own loop has a gap.",
       correct: [it stays lit, it keeps glowing], partial: [not much], incorrect: [it goes out, it burns out]}
    - {topic: master, ask: "Where would one switch control both parallel bulbs?", hint: "Find the stretch of wire that both loops use.",
       correct: [on the wire that both paths share], partial: [near the battery], incorrect: [beside either bulb, nowhere]}
    - {topic: brightness, ask: "In which wiring are the two bulbs brighter?", hint: "Build both and compare.",
       correct: [parallel], partial: [the second one we built], incorrect: [series, they are the same]}
    - {topic: house, ask: "How are the lamps in a house wired, and how can you tell?", hint: "Think of what happens when one burns out.",
       correct: [in parallel since each works without the others], partial: [in parallel], incorrect: [in series, each has a battery]}
- name: finding_faults
  opening: One bulb in this string is dead. Take the meter, and we will find it without unscrewing any.
  questions:
    - {topic: voltage, ask: "What does a voltage reading compare?", hint: "The meter has two probes for a reason.",
       correct: [the electrical states of two points], partial: [two points], incorrect: [the speed of the current, the size of the battery]}
    - {topic: battery, ask: "What do you read across the battery?", hint: "Put one probe on each end.",
       correct: [1.5 volts], partial: [some voltage], incorrect: [0 volts, 15 amps]}
    - {topic: wire, ask: "What do you read between the two ends of a good wire?", hint: "Connected points are in the same state.",
       correct: [0 volts, zero], partial: [very little], incorrect: [1.5 volts, half the battery]}
    - {topic: zero, ask: "Why is that the reading?", hint: "Is there anything between the probes but metal?",
       correct: [both ends are in the same state], partial: [they are connected], incorrect: [the wire is broken, the meter is off]}
    - {topic: open_switch, ask: "What do you read across an open switch in a single loop?", hint: "Each side is still joined to one end of the battery.",
       correct: [1.5 volts, the full battery voltage], partial: [more than zero], incorrect: [0 volts, nothing since it is off]}
    - {topic: dead_bulb, ask: "In what way is a dead bulb like an open switch?", hint: "Its filament has snapped.",
       correct: [both leave a gap in the path], partial: [both are off], incorrect: [both drain the battery, both make a short]}
    - {topic: search, ask: "So how do you spot the dead bulb in the string?", hint: "Measure across each bulb in turn.",
       correct: [it is the one with voltage across it], partial: [measure each one], incorrect: [it is the one that reads zero, it is the first one]}
    - {topic: mended, ask: "After you replace it, what do the readings across the bulbs add up to?", hint: "Together the bulbs span the battery.",
       correct: [the battery voltage, 1.5 volts], partial: [more than each alone], incorrect: [0 volts, twice the battery voltage]}
