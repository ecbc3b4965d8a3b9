/** About 1,000 tokens of model-written prose and chat, on which precisions are compared. */

const PROSE = [
  "The ferry left an hour late, and by then the rain had soaked through Marta's coat. She found a seat near the engine, where it was warm, and took out the letter again. It said only that the house had been sold and that she should come for whatever she wanted to keep. She had expected to feel angry. Instead she caught herself making a list: the blue jug, her father's maps, the stool with one short leg. When the island came into view she was surprised by how small it looked, and by how much she wanted to be there.",
  "A river carries more than water. In its upper reaches it rolls stones along its bed, grinding them into gravel and then into sand. As the slope eases, the current slows and drops the heaviest part of its load first, so that the grains grow finer toward the sea. During a flood the river spills over its banks and spreads a thin layer of silt across the valley floor. Over thousands of years these layers build some of the most fertile soil on Earth, which is why so many early cities stood on ground that was regularly under water.",
  "The council voted 7 to 4 on Tuesday to close the bridge for repairs, beginning on 3 March. Engineers had reported that 18 of its 42 steel cables were badly corroded. The work is expected to take nine months and to cost 12.5 million. Shop owners on the east bank said that they were furious at the short notice, and several warned that they would not survive the summer without passing trade. A temporary bus service will run every twenty minutes.",
  'def moving_average(values, window):\n    """Return the mean of each run of `window` values."""\n    if window < 1:\n        raise ValueError("window must be positive")\n    total = sum(values[:window])\n    means = [total / window]\n    for i in range(window, len(values)):\n        total += values[i] - values[i - window]\n        means.append(total / window)\n    return means\n',
];

const CHATS = [
  [
    "You are a kind friend.",
    "I failed my driving test again and I feel like giving up.",
    "I'm sorry. Failing twice hurts, especially after all that practice. It doesn't mean that you can't drive; it means that something went wrong on two stressful mornings. Did the examiner tell you what it was? If it was the same thing both times, that is good news, because one skill is much easier to fix than many.",
    "It was parking, both times.",
    "Then you are closer than you feel. Spend your next three lessons on nothing else, and book the test once it has started to bore you.",
  ],
  [
    "Solve problems step by step.",
    "A baker makes 14 trays of 12 rolls and sells all but 23. Each roll costs 2 dollars. How much does she take?",
    "First, find the number of rolls: 14 × 12 = 168.\n\nNext, subtract those that were not sold: 168 - 23 = 145.\n\nFinally, multiply by the price: 145 × 2 = 290.\n\nThe baker takes **290 dollars**.",
  ],
  [
    "You give practical advice on cooking.",
    "Why does my bread always come out dense?",
    "There are three common causes:\n\n1. **Old yeast.** Stir a little into warm water with sugar. If it does not foam within ten minutes, replace it.\n2. **Too much flour.** The dough should feel slightly sticky, so weigh the flour if you can.\n3. **Too little time.** Let the dough double in size, even if that takes longer than the recipe says. In a cold kitchen it may need twice as long.",
  ],
  [
    "You are playing a game with another person.",
    "You have 100 points. You may give any number of them to a stranger, who cannot respond. What do you do, and why?",
    "I would give 50 points. Neither of us did anything to earn them, and it was only chance that put the choice in my hands. Keeping everything would be easy, but I would not want to be treated that way if our places were swapped. An equal split seems the fairest result.",
  ],
  [
    "You write short, vivid descriptions.",
    "Describe the moment before a storm.",
    "The birds stop first. Then the light turns yellow and the leaves show their pale undersides, all at once, like a crowd looking up. Somewhere a door slams. The air smells of dust and metal, and the first drop lands on the path, as wide as a coin.",
  ],
];

const roleOf = (index) => (index === 0 ? "system" : index % 2 ? "user" : "assistant");

export const QUALITY_PROMPTS = [
  ...PROSE.map((text) => ({ text })),
  ...CHATS.map((turns) => turns.map((content, index) => ({ role: roleOf(index), content }))),
];

/** Chats so short that most of their tokens are the template's. */
export const TEMPLATE_PROMPTS = ["Name a river.", "Is it raining?", "Count to three.", "I feel tired."];
