package bench;

import java.util.List;
import java.util.Locale;

/** A geometric mean, with the variance of its logarithm and the degrees of freedom of that. */
record Estimate(double log, double variance, double freedom) {
    /** Student's t for 95%, by degrees of freedom from one. */
    private static final double[] T = {12.71, 4.30, 3.18, 2.78, 2.57, 2.45, 2.36, 2.31, 2.26, 2.23};

    static Estimate of(List<Double> values) {
        double mean = values.stream().mapToDouble(Math::log).average().orElse(Double.NaN);
        double squares = values.stream()
                .mapToDouble(value -> Math.pow(Math.log(value) - mean, 2))
                .sum();
        return new Estimate(mean, squares / (values.size() - 1) / values.size(), values.size() - 1);
    }

    /** The geometric mean of independent estimates. */
    static Estimate mean(List<Estimate> parts) {
        return sum(parts, 1.0 / parts.size());
    }

    Estimate over(Estimate other) {
        return sum(List.of(this, new Estimate(-other.log, other.variance, other.freedom)), 1);
    }

    /** The degrees of freedom are Welch and Satterthwaite's. */
    private static Estimate sum(List<Estimate> parts, double weight) {
        double variance = parts.stream().mapToDouble(Estimate::variance).sum();
        double spread = parts.stream()
                .mapToDouble(part -> part.variance * part.variance / part.freedom)
                .sum();
        double log = parts.stream().mapToDouble(Estimate::log).sum();
        return new Estimate(weight * log, weight * weight * variance, variance * variance / spread);
    }

    double value() {
        return Math.exp(log);
    }

    /** The value, and half the width of its 95% confidence interval if there is one. */
    @Override
    public String toString() {
        if (Double.isNaN(log)) {
            return "";
        }
        if (!(freedom >= 1)) {
            return String.format(Locale.ROOT, "%.3f", value());
        }
        double t = freedom < T.length + 1 ? T[(int) freedom - 1] : 1.96 + 2.6 / freedom;
        return String.format(Locale.ROOT, "%.3f ±%.3f", value(), value() * Math.sinh(t * Math.sqrt(variance)));
    }
}
