# The spoken tutor's five problems. Answers are written as a transcriber would: no capitals or stops.
- name: skaters
  opening: A child and an adult stand on ice and push each other apart. Who is pushed harder, and who glides away faster?
  essays:
    - The adult is stronger, so the child is pushed harder and goes faster.
    - Each is pushed equally hard. The child has less mass, so the child speeds up more.
  questions:
    - {topic: law, ask: "Which of Newton's laws is about two bodies pushing on each other?", hint: "It is the one that speaks of pairs of forces.",
       correct: [the third law, newton's third], partial: [the one about pairs], incorrect: [the first law, the law of gravity]}
    - {topic: size, ask: "How does the push on the child compare in size with the push on the adult?", hint: "The two pushes are halves of one interaction.",
       correct: [they are equal, the same size], partial: [they are close], incorrect: [it is bigger, it is smaller]}
    - {topic: direction, ask: "And how do the directions of those two pushes compare?", hint: "Picture which way each skater starts to move.",
       correct: [they are opposite, opposite directions], partial: [they are different], incorrect: [the same direction, both point down]}
    - {topic: cancel, ask: "Why don't the two pushes cancel?", hint: "Ask yourself which body each push acts on.",
       correct: [they act on different bodies], partial: [there are two people], incorrect: [one comes first, one is stronger]}
    - {topic: property, ask: "Which property of a skater decides how much a push speeds them up?", hint: "It is measured in kilograms.",
       correct: [mass, their mass], partial: [their weight], incorrect: [their height, their strength]}
    - {topic: acceleration, ask: "So who has the greater acceleration during the push?", hint: "Divide the same force by each skater's mass.",
       correct: [the child, the lighter one], partial: [one of them has more], incorrect: [the adult, neither one]}
    - {topic: afterwards, ask: "Once their hands part, what happens to the child's speed on perfect ice?", hint: "Nothing pushes sideways any more.",
       correct: [it stays constant, it stays the same], partial: [it stops rising], incorrect: [it keeps rising, it drops to zero]}
- name: balcony
  opening: A steel ball and a wooden ball of the same size are let go together from a balcony. Ignoring the air, which lands first?
  essays:
    - The steel ball lands first because gravity pulls harder on it.
    - They land together. The steel ball has more weight but also more mass, so both accelerate alike.
  questions:
    - {topic: force, ask: "After the balls are let go, which force acts on them?", hint: "The earth is responsible for it.",
       correct: [gravity, the force of gravity], partial: [something pulling down], incorrect: [the force of the hand, friction]}
    - {topic: direction, ask: "Which way does that force point?", hint: "Think of a weight hanging on a string.",
       correct: [straight down, vertically down], partial: [vertical], incorrect: [forward, straight up]}
    - {topic: weight, ask: "On which ball is that force greater?", hint: "Imagine holding one in each hand.",
       correct: [the steel ball, the heavier one], partial: [it depends on the mass], incorrect: [the wooden ball, it is the same]}
    - {topic: formula, ask: "How do you get acceleration from net force and mass?", hint: "Rearrange the second law.",
       correct: [force divided by mass, force over mass], partial: [you divide them], incorrect: [force times mass, mass over force]}
    - {topic: compare, ask: "How do the accelerations of the two balls compare?", hint: "Twice the weight comes with twice the mass.",
       correct: [they are equal, they are the same], partial: [almost the same], incorrect: [the steel ball has more, both are zero]}
    - {topic: value, ask: "About how large is that acceleration, in meters per second squared?", hint: "It is a little under ten.",
       correct: [nine point eight], partial: [about nine], incorrect: [thirty two, zero]}
    - {topic: speed, ask: "What does each ball's speed do on the way down?", hint: "The acceleration never changes.",
       correct: [it rises steadily, it increases at a constant rate], partial: [it changes], incorrect: [it stays constant, it decreases]}
- name: train
  opening: On a train moving at a steady speed, you toss a coin straight up. Where does it come down?
  essays:
    - It lands behind me because the train moves on while the coin is in the air.
    - It lands in my hand. No horizontal force acts, so the coin keeps pace with the train.
  questions:
    - {topic: before, ask: "Before the toss, how does the coin's velocity compare with the train's?", hint: "The coin is riding along in your hand.",
       correct: [it is the same, they are equal], partial: [both are moving], incorrect: [it is zero, it is smaller]}
    - {topic: horizontal_force, ask: "While the coin is in the air, what horizontal force acts on it?", hint: "Nothing is touching it, and gravity is vertical.",
       correct: [none, no force at all], partial: [not much], incorrect: [the force of the train, gravity]}
    - {topic: horizontal_acceleration, ask: "Then what is its horizontal acceleration?", hint: "Use the second law with no net force.",
       correct: [zero, there is none], partial: [it is constant], incorrect: [nine point eight, it is backward]}
    - {topic: velocity, ask: "What does that tell you about its horizontal velocity?", hint: "Acceleration is the rate at which velocity changes.",
       correct: [it stays constant, it doesn't change], partial: [it keeps moving], incorrect: [it is zero, it decreases]}
    - {topic: name, ask: "What do we call a body's tendency to keep its velocity?", hint: "The first law is often named after it.",
       correct: [inertia], partial: [momentum], incorrect: [friction, net force]}
    - {topic: path, ask: "What shape is the coin's path for someone on the platform?", hint: "Combine steady forward motion with a rise and a fall.",
       correct: [a parabola], partial: [a curve], incorrect: [a straight line, a circle]}
    - {topic: braking, ask: "If the train braked during the toss, where would the coin land?", hint: "The brakes slow you, but not the coin.",
       correct: [in front of me, ahead of my hand], partial: [not in my hand], incorrect: [behind me, in my hand]}
- name: elevator
  opening: You stand on a bathroom scale in an elevator that starts to go up. What does the scale show?
  essays:
    - It shows my weight, which does not change.
    - It reads high while the elevator speeds up, since the scale must push harder than gravity pulls.
  questions:
    - {topic: forces, ask: "Which two forces act on you?", hint: "One acts at a distance and one through your feet.",
       correct: [gravity and the normal force], partial: [gravity], incorrect: [tension and friction, mass and speed]}
    - {topic: reading, ask: "Which of them does the scale measure?", hint: "A scale only knows how hard it is squeezed.",
       correct: [the normal force], partial: [the push], incorrect: [gravity, the net force]}
    - {topic: rest, ask: "While the elevator waits, what is the net force on you?", hint: "You are not accelerating.",
       correct: [zero, there is none], partial: [it is constant], incorrect: [my weight, nine point eight]}
    - {topic: direction, ask: "As it starts to rise, which way does your acceleration point?", hint: "You are gaining upward speed.",
       correct: [straight up, upward], partial: [vertical], incorrect: [downward, there is none]}
    - {topic: larger, ask: "Which force must be the larger one then?", hint: "The net force points the same way as the acceleration.",
       correct: [the normal force, the push of the scale], partial: [the upward one], incorrect: [gravity, they are equal]}
    - {topic: cruising, ask: "What does the scale show once the speed is steady?", hint: "Steady speed means no acceleration.",
       correct: [my usual weight], partial: [less than before], incorrect: [more than my weight, zero]}
    - {topic: mass, ask: "What happens to your mass during the ride?", hint: "Mass does not depend on how you are pushed.",
       correct: [nothing, it stays the same], partial: [not much], incorrect: [it increases, it decreases]}
- name: sled
  opening: A dog pulls a sled across level snow at a constant velocity. Is the pull greater than the friction?
  essays:
    - Yes, or else the sled would not move forward.
    - No. Constant velocity means zero net force, so the pull just balances the friction.
  questions:
    - {topic: acceleration, ask: "What is the sled's acceleration?", hint: "Its velocity is not changing.",
       correct: [zero, there is none], partial: [it is constant], incorrect: [it is forward, the same as the speed]}
    - {topic: net_force, ask: "So what is the net force on it?", hint: "Multiply the mass by the acceleration you found.",
       correct: [zero, no net force], partial: [it is small], incorrect: [the pull of the dog, its weight]}
    - {topic: rope, ask: "What do we call the force in the rope?", hint: "A stretched rope is under it.",
       correct: [tension], partial: [a pull], incorrect: [friction, inertia]}
    - {topic: friction, ask: "Which way does friction on the sled point?", hint: "It resists the sliding.",
       correct: [backward, against the motion], partial: [horizontal], incorrect: [forward, straight down]}
    - {topic: compare, ask: "How do the pull and the friction compare in size?", hint: "They are the only horizontal forces, and they add to zero.",
       correct: [they are equal, the same size], partial: [they are close], incorrect: [the pull is bigger, friction is bigger]}
    - {topic: vertical, ask: "Which force balances the sled's weight?", hint: "The snow provides it.",
       correct: [the normal force], partial: [the ground], incorrect: [tension, its mass]}
    - {topic: snapped, ask: "What would the sled do if the rope snapped?", hint: "Only one horizontal force would be left.",
       correct: [slow down and stop], partial: [it would stop], incorrect: [keep the same speed, go backward]}
