"""A plain function as a tool: `fermiac start health`."""


def calculate_bmi(weight_kg: float, height_m: float) -> dict[str, float | str]:
    """Calculates the body mass index of an adult.

    Args:
        weight_kg: Weight in kilograms.
        height_m: Height in metres.

    Returns:
        The index and its category.
    """
    if weight_kg <= 0 or height_m <= 0:
        raise ValueError("Weight and height must be positive.")
    bmi = weight_kg / height_m**2
    category = "underweight" if bmi < 18.5 else "normal" if bmi < 25 else "overweight" if bmi < 30 else "obese"
    return {"bmi": bmi, "category": category}
