import { price } from "./price.js";

export function Product({ name, cents, onAdd }) {
  return (
    <li className="product">
      <h2>{name}</h2>
      <p>{price(cents)}</p>
      <button onClick={onAdd}>Add to basket</button>
    </li>
  );
}
