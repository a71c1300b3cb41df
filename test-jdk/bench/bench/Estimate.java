package bench;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;

/** A geometric mean, with the variance of its logarithm and the degrees of freedom of that. */
record Estimate(double log, double variance, double freedom) {
    /** Student's t for 95%, by degrees of freedom from one. */
    private static final double[] T = {12.71, 4.30, 3.18, 2.78, 2.57, 2.45, 2.36, 2.31, 2.26, 2.23};

    /** One value in so many is left out at each end, since a shared machine now and then changes its speed by a third. */
    private static final int TRIMMED = 5;

    /** The trimmed mean. Its variance is Tukey and McLaughlin's, from the values with their ends pulled in. */
    static Estimate of(List<Double> values) {
        double[] logs = values.stream().mapToDouble(Math::log).sorted().toArray();
        int cut = logs.length / TRIMMED;
        double[] kept = Arrays.copyOfRange(logs, cut, logs.length - cut);
        double[] pulled = Arrays.stream(logs)
                .map(log -> Math.clamp(log, kept[0], kept[kept.length - 1]))
                .toArray();
        double centre = mean(pulled);
        double squares = Arrays.stream(pulled).map(log -> Math.pow(log - centre, 2)).sum();
        return new Estimate(mean(kept), squares / kept.length / (kept.length - 1), kept.length - 1);
    }

    /** What is left of a whole, if {@code taken} of so many random samples fell elsewhere. */
    static Estimate rest(double taken, double samples) {
        return new Estimate(Math.log(1 - taken / samples), (taken + 1) / samples / samples, samples);
    }

    private static double mean(double[] values) {
        return Arrays.stream(values).average().orElse(Double.NaN);
    }

    /** The geometric mean of independent estimates. */
    static Estimate mean(List<Estimate> parts) {
        return sum(parts, 1.0 / parts.size());
    }

    Estimate times(Estimate other) {
        return sum(List.of(this, other), 1);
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

    /** No tool gets credit for making a program faster. */
    Estimate atMostOne() {
        return new Estimate(Math.min(log, 0), variance, freedom);
    }

    double value() {
        return Math.exp(log);
    }

    /** Half the width of the 95% confidence interval. It is not a number if there are too few values. */
    double margin() {
        double t = !(freedom >= 1) ? Double.NaN : freedom < T.length + 1 ? T[(int) freedom - 1] : 1.96 + 2.6 / freedom;
        return value() * Math.sinh(t * Math.sqrt(variance));
    }

    @Override
    public String toString() {
        String pattern = Double.isNaN(log) ? "" : Double.isNaN(margin()) ? "%.3f" : "%.3f ±%.3f";
        return String.format(Locale.ROOT, pattern, value(), margin());
    }
}
