import { useState } from "react";
import { Product } from "./Product.jsx";

const PRODUCTS = [
  { name: "Sourdough", cents: 650 },
  { name: "Croissant", cents: 280 },
  { name: "Cinnamon bun", cents: 340 },
];

export function App() {
  const [count, setCount] = useState(0);
  return (
    <main>
      <h1>Fresh today</h1>
      <p className="basket">{count} in your basket</p>
      <ul>
        {PRODUCTS.map((product) => (
          <Product key={product.name} {...product} onAdd={() => setCount(count + 1)} />
        ))}
      </ul>
    </main>
  );
}
